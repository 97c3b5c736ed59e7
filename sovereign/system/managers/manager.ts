// What keeps a person's two jobs running: the service itself, and the push to witnesses, which alone has a network.
import { type Service, SYSTEM_NODE, systemScript } from '../../../shared/host/system.ts';

export interface Manager {
  /** Starts both jobs. It need not wait until the service answers. */
  start(service: Service): void;
  /** Returns once both have ended. They need not be running. */
  stop(service: Service): void | Promise<void>;
  /** Where to read why the service did not start. */
  logOf(service: Service): string;
}

export const PUSH_EVERY_SECONDS = 15 * 60;

export const serveCommand = (uid: number | string): string[] => [
  SYSTEM_NODE,
  systemScript('swordsman'),
  'service',
  String(uid),
];

export const PUSH_COMMAND: string[] = [SYSTEM_NODE, systemScript('sovereign'), 'witness', 'push', '--unattended'];

export const logFileOf = ({ folder }: Service): string => `${folder}/service.log`;
