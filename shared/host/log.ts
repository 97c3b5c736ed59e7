import { printable } from '../text.ts';

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

export type Log = (level: LogLevel, message: string) => void;

/** Logs to stderr, one line a message, because a server's stdout belongs to the protocol. */
export function createLog(name: string, least: LogLevel): Log {
  return (level, message) => {
    if (LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(least)) return;
    process.stderr.write(`${name} ${level}: ${printable(message)}\n`);
  };
}
