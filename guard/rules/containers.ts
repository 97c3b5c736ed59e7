import type { Rules } from './rule.ts';

const DOCKER = 'docker|podman|nerdctl';
const KUBECTL = 'kubectl|oc|k|microk8s.kubectl';

// biome-ignore format: a table reads best with a row to a line
export const CONTAINERS = {
  'container.data': {
    action: 'ask',
    reason: 'This deletes volumes, and the data in them.',
    safer: 'docker compose down, without --volumes',
    commands: [
      [`${DOCKER} compose down|rm -v|--volumes`, 'docker compose down -v', 'docker compose down'],
      ['docker-compose|podman-compose down|rm -v|--volumes', 'docker-compose down -v', 'docker-compose down'],
      [`${DOCKER} volume rm|remove|prune`, 'docker volume rm a', 'docker volume ls'],
      [`${DOCKER} rm -v|--volumes`, 'docker rm -v a', 'docker rm a'],
      [`${DOCKER} container rm -v|--volumes`, 'docker container rm -v a', 'docker container rm a'],
      ['podman system reset', 'podman system reset', 'podman system df'],
      ['podman machine rm|reset', 'podman machine rm', 'podman machine stop'],
    ],
  },
  'container.remove': {
    action: 'ask',
    reason: 'This removes containers, images or services wholesale.',
    safer: 'Name the ones to remove.',
    commands: [
      [`${DOCKER} system|container prune`, 'docker system prune', 'docker system df'],
      [`${DOCKER} image prune -a|--all`, 'docker image prune -a', 'docker image prune'],
      [`${DOCKER} rm|rmi|kill -a|--all`, 'podman rm --all', 'podman rm a'],
      ['docker stack|service|secret|node|config rm|remove|down', 'docker stack rm a', 'docker stack ls'],
      ['docker swarm leave', 'docker swarm leave', 'docker swarm init'],
      ['crictl rm|rmi|rmp -a|--all', 'crictl rmi --all', 'crictl rmi a'],
      ['vagrant destroy', 'vagrant destroy', 'vagrant halt'],
      ['virsh destroy|undefine|vol-delete|vol-wipe', 'virsh undefine a', 'virsh list'],
      ['vboxmanage unregistervm', 'vboxmanage unregistervm a', 'vboxmanage list vms'],
    ],
  },
  'device.data': {
    action: 'ask',
    reason: "This deletes an app's data from a phone or an emulator.",
    safer: 'adb install -r, which keeps the data',
    commands: [
      ['adb uninstall !-k', 'adb uninstall a', 'adb uninstall -k a'],
      ['pm clear|uninstall !-k|--cache-only', 'pm clear a', 'pm clear --cache-only a'],
      ['adb shell cmd package clear|uninstall !-k|--cache-only', 'adb shell cmd package clear a', 'adb shell cmd package list'],
      ['emulator -wipe-data', 'emulator -wipe-data', 'emulator -list-avds'],
    ],
  },
  'container.escape': {
    action: 'ask',
    reason: 'This gives a container control of the machine.',
    commands: [
      [`${DOCKER} run|create --privileged|--pid=host`, 'docker run --privileged a', 'docker run a'],
      [`${DOCKER} run|create -v=/:*|--volume=/:*`, 'docker run -v /:/host a', 'docker run -v /srv:/srv a'],
    ],
  },
  'cluster.delete': {
    action: 'ask',
    reason: 'This deletes things from a cluster, or the cluster itself.',
    safer: 'Add --dry-run=client, and check the context.',
    commands: [
      [`${KUBECTL} delete|delete-project`, 'kubectl delete ns a', 'kubectl get ns'],
      [`${KUBECTL} replace --force`, 'kubectl replace --force', 'kubectl replace'],
      [`${KUBECTL} apply --prune|--force`, 'kubectl apply --prune', 'kubectl apply'],
      ['helm uninstall|delete|del|un', 'helm uninstall a', 'helm list'],
      ['helmfile destroy|delete', 'helmfile destroy', 'helmfile diff'],
      ['kubeadm|talosctl|k0s reset', 'kubeadm reset', 'kubeadm version'],
      ['flux uninstall', 'flux uninstall', 'flux check'],
      ['istioctl uninstall', 'istioctl uninstall', 'istioctl analyze'],
      ['k3s-uninstall.sh', 'k3s-uninstall.sh', 'cat k3s-uninstall.sh'],
      ['nomad stop', 'nomad stop a', 'nomad status'],
      ['nomad job stop', 'nomad job stop a', 'nomad job status'],
    ],
  },
  'cluster.disrupt': {
    action: 'ask',
    reason: 'This takes workloads or nodes out of service, rolls them back, or grants control of the cluster.',
    commands: [
      [`${KUBECTL} drain|cordon|taint`, 'kubectl drain a', 'kubectl uncordon a'],
      [`${KUBECTL} scale --replicas=0`, 'kubectl scale a --replicas=0', 'kubectl scale a --replicas=2'],
      [`${KUBECTL} rollout undo`, 'kubectl rollout undo a', 'kubectl rollout status a'],
      [`${KUBECTL} create clusterrolebinding`, 'kubectl create clusterrolebinding a', 'kubectl get clusterrolebinding'],
      [`${KUBECTL} patch -p=*finalizers*`, 'kubectl patch a -p finalizers:null', 'kubectl patch a -p replicas:2'],
      ['helm rollback', 'helm rollback a', 'helm history a'],
      ['docker service scale *=0', 'docker service scale a=0', 'docker service scale a=2'],
    ],
  },
} satisfies Rules;
