// What a tool does with the addresses among its arguments.
import { classifyHost, hostOf, portOf } from '../../address.ts';
import { setOf } from '../../rules/rule.ts';
import { carriesData } from '../data-in-address.ts';
import type { Scope } from '../scope.ts';

// Matches `redis://a`, not `note://a`.
const NETWORK_SCHEME = /^(https?|wss?|s?ftp|gopher|dict|ldaps?|ssh|telnet|tcp|smb|redis|postgres\w*|mysql|mongodb):/i;

/** `/login`, `users/list` and `note://inbox` go by the name of URL too, and lead to no machine. */
function namesMachine(url: string, host: string): boolean {
  if (NETWORK_SCHEME.test(url)) return true;
  return !/^([#?.]|\/(?!\/))/.test(url) && (/[.:]|^localhost$/.test(host) || /^[\w-]{1,63}:\d/.test(url));
}

/** The ports of Docker, Kubernetes, Vault, Consul, debuggers, databases and mail. Web pages are not served on these. */
const SERVICE_PORTS = setOf(`22 25 2019 2375 2376 2379 2380 3306 4243 5432 5984 6379 6443 8200 8500 9200 9222 9229
  10250 10255 11211 15672 27017`);

/** Whether it plainly names a web server on this machine. A disguised address such as `0x7f.1` does not count. */
export function isOwnServer(written: string): boolean {
  const url = written.trim();
  // Matches `http://localhost:3000/cart`, not `http://0x7f.1:3000/`.
  const plain = /^(https?:\/\/)?(([\w-]+\.)*localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(:\d+)?([/?#]|$)/i;
  return plain.test(url.slice(0, 300)) && classifyHost(url) === 'loopback' && !SERVICE_PORTS.has(portOf(url));
}

/** Returns the address if it leads to a machine. `browses` says that a coding client only opens the page. */
export function readUrl(written: string, browses: boolean, { reading }: Scope): string | undefined {
  const url = written.trim().replace(/^view-source:/i, '');
  const host = hostOf(url);
  const isMachine = host !== undefined && namesMachine(url, host);
  if (host) reading.add({ kind: 'connect', url, isOrdinary: !isMachine || (browses && isOwnServer(url)) });
  if (isMachine && classifyHost(url) !== 'loopback' && carriesData(url))
    reading.add({ kind: 'send', to: [host], carries: 'data', body: '' });
  return isMachine ? url : undefined;
}
