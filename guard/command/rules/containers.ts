import type { Rules } from '../rule.ts';

const DOCKER = 'docker|podman|nerdctl';
const KUBECTL = 'kubectl|oc|k|microk8s.kubectl';

export const CONTAINERS = {
  'container.data': {
    action: 'ask',
    reason: 'This deletes volumes, and the data in them.',
    safer: 'docker compose down, without --volumes',
    commands: [
      `${DOCKER} compose down|rm -v|--volumes`,
      'docker-compose|podman-compose down|rm -v|--volumes',
      `${DOCKER} volume rm|remove|prune`,
      `${DOCKER} rm -v|--volumes`,
      `${DOCKER} container rm -v|--volumes`,
      'podman system reset',
      'podman machine rm|reset',
    ],
  },
  'container.remove': {
    action: 'ask',
    reason: 'This removes containers, images or services wholesale.',
    safer: 'Name the ones to remove.',
    commands: [
      `${DOCKER} system|container prune`,
      `${DOCKER} image prune -a|--all`,
      `${DOCKER} rm|rmi|kill -a|--all`,
      'docker stack|service|secret|node|config rm|remove|down',
      'docker swarm leave',
      'crictl rm|rmi|rmp -a|--all',
      'vagrant destroy',
      'virsh destroy|undefine|vol-delete|vol-wipe',
      'vboxmanage unregistervm',
      'wsl --unregister',
    ],
  },
  'container.escape': {
    action: 'ask',
    reason: 'This gives a container control of the machine.',
    commands: [`${DOCKER} run|create --privileged|--pid=host`, `${DOCKER} run|create -v=/:*|--volume=/:*`],
  },
  'cluster.delete': {
    action: 'ask',
    reason: 'This deletes things from a cluster, or the cluster itself.',
    safer: 'Add --dry-run=client, and check the context.',
    commands: [
      `${KUBECTL} delete|delete-project`,
      `${KUBECTL} replace --force`,
      `${KUBECTL} apply --prune|--force`,
      'helm uninstall|delete|del|un',
      'helmfile destroy|delete',
      'kubeadm|talosctl|k0s reset',
      'flux uninstall',
      'istioctl uninstall',
      'k3s-uninstall.sh',
      'nomad stop',
      'nomad job stop',
    ],
  },
  'cluster.disrupt': {
    action: 'ask',
    reason: 'This takes workloads or nodes out of service, rolls them back, or grants control of the cluster.',
    commands: [
      `${KUBECTL} drain|cordon|taint`,
      `${KUBECTL} scale --replicas=0`,
      `${KUBECTL} rollout undo`,
      `${KUBECTL} create clusterrolebinding`,
      `${KUBECTL} patch -p=*finalizers*`,
      'helm rollback',
      'docker service scale *=0',
    ],
  },
} satisfies Rules;
