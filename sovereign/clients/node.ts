// The path of Node that goes into a client's config, where it must outlast upgrades.
import fs from 'node:fs';
import os from 'node:os';
import { ifPresent } from '../../shared/host/files.ts';

/** Managers that give each version a folder and later delete it, with the links that follow an upgrade, best first. */
const STABLE_LINKS: [versioned: RegExp, links: string[]][] = [
  // Homebrew: /opt/homebrew/Cellar/node@22/22.1.0/bin/node, and not /opt/homebrew/opt/node@22/bin/node.
  [/\/Cellar\/([^/]+)\/[^/]+\/bin\/node$/, ['/opt/$1/bin/node', '/bin/node']],
  // Snap: /snap/node/10245/bin/node, and not /snap/node/current/bin/node.
  [/\/snap\/node\/\d+\/bin\/node$/, ['/snap/node/current/bin/node']],
  // mise, Scoop and others keep links beside the versions: installs/node/22.1.0/bin/node, and installs/node/22/bin/node.
  [
    /(?<=[/\\])(v?\d+)(\.\d+)\.\d+(?=([/\\]bin)?[/\\]node(\.exe)?$)/,
    ['$1', 'current', 'default', 'lts', 'latest', '$1$2'],
  ],
  // fnm: node-versions/v22.1.0/installation/bin/node, and aliases/default/bin/node.
  [/node-versions([/\\])[^/\\]+[/\\]installation(?=[/\\])/, ['aliases$1default', 'aliases$1lts-latest']],
  // nvm, if it is set to keep the link.
  [/\/versions\/node\/[^/]+\/bin\/node$/, ['/current/bin/node']],
  // Nix deletes from its store what no profile uses.
  [
    /^\/nix\/store\/.*$/,
    [
      '~/.nix-profile',
      '~/.local/state/nix/profile',
      `/etc/profiles/per-user/${process.env.USER}`,
      '/run/current-system/sw',
    ].map((profile) => `${profile}/bin/node`),
  ],
];

/** A path of the very Node that is running. */
export function stableNode(running = process.execPath): string {
  const links = STABLE_LINKS.filter(([versioned]) => versioned.test(running))
    .flatMap(([versioned, names]) => names.map((link) => running.replace(versioned, link)))
    .map((link) => (link.startsWith('~/') ? os.homedir() + link.slice(1) : link));
  return links.find((link) => ifPresent(() => fs.realpathSync(link)) === running) ?? running;
}

/** The names by which a config may start the Node that is running. */
export const namesOfNode = (): string[] => [process.execPath, stableNode(), 'node'];
