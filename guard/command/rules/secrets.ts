import type { Rules } from '../rule.ts';

export const SECRETS = {
  'secrets.read': {
    action: 'ask',
    reason: 'This prints or copies a private key or stored credentials.',
    safer: 'Let the tool that needs them read them itself.',
  },
  'secrets.print': {
    action: 'ask',
    reason: 'This prints secrets from a keychain, vault or cluster.',
    commands: [
      'security dump-keychain|export',
      'security find-generic-password|find-internet-password -w|-g',
      'gpg|gpg2 --export-secret-keys|--export-secret-subkeys|--export-secret-key',
      'kubectl|oc get secret|secrets|secret/* -o=yaml|-o=json*|--output=yaml|--output=json*',
      'kubectl config view --raw',
      'aws secretsmanager get-secret-value',
      'aws configure get *secret*',
      'gcloud secrets versions access',
      'az keyvault secret show|download',
      'bw export',
      'git credential fill',
    ],
  },
  'secrets.send': {
    action: 'ask',
    reason: 'This sends credentials, a file of secrets or the environment to another machine.',
    safer: 'Send a copy with the secrets taken out.',
  },
  'secrets.expose': {
    action: 'ask',
    reason: 'This puts a file of secrets into version control.',
    safer: 'Add it to .gitignore, and commit an example file.',
  },
  'secrets.destroy': {
    action: 'ask',
    reason: 'This deletes keys or stored passwords.',
    commands: [
      'gpg|gpg2 --delete-secret-keys|--delete-secret-key|--delete-secret-and-public-key|--delete-secret-and-public-keys',
      'security delete-*',
      'keytool -delete',
      'pass|gopass rm|remove|delete',
      'ykman ... reset',
    ],
  },
  'network.download-and-run': {
    action: 'ask',
    reason: 'This runs code straight from the network, unread.',
    safer: 'Download it to a file, read it, then run it.',
    commands: ['deno run http://*|https://*'],
  },
  'network.remote-shell': {
    action: 'ask',
    reason: 'This opens a raw connection or a tunnel that lets another machine in.',
    commands: [
      'nc|ncat|netcat -e|-c|--exec|--sh-exec !-z',
      'socat ... exec:*|system:*',
      'ngrok http|tcp',
      'cloudflared tunnel --url',
      'tmate',
      'ssh-copy-id',
    ],
  },
  'network.delete': {
    action: 'ask',
    reason: 'This asks a server to delete something.',
    safer: 'Fetch it first, and check the host.',
  },
  'network.metadata': {
    action: 'deny',
    reason: "This calls a cloud's metadata service, which hands out the machine's credentials.",
  },
} satisfies Rules;
