// The path of Node that goes into a client's config, where it must outlast upgrades.
import fs from 'node:fs';
import { ifPresent } from '../../shared/host/files.ts';

/** Package managers that give each version a folder and then delete it, with the links that follow the upgrade. */
const STABLE_LINKS: [versioned: RegExp, link: string][] = [
  // Homebrew: /opt/homebrew/Cellar/node@22/22.1.0/bin/node, and not /opt/homebrew/opt/node@22/bin/node.
  [/\/Cellar\/([^/]+)\/[^/]+\/bin\/node$/, '/opt/$1/bin/node'],
  [/\/Cellar\/[^/]+\/[^/]+\/bin\/node$/, '/bin/node'],
  // Snap: /snap/node/10245/bin/node, and not /snap/node/current/bin/node.
  [/\/snap\/node\/\d+\/bin\/node$/, '/snap/node/current/bin/node'],
];

/** A path of the very Node that is running. */
export function stableNode(running = process.execPath): string {
  const links = STABLE_LINKS.filter(([versioned]) => versioned.test(running)).map(([versioned, link]) =>
    running.replace(versioned, link),
  );
  return links.find((link) => ifPresent(() => fs.realpathSync(link)) === running) ?? running;
}

/** The names by which a config may start the Node that is running. */
export const namesOfNode = (): string[] => [process.execPath, stableNode(), 'node'];
