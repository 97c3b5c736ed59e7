// What the environment decides, for every command.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import os from 'node:os';
import path from 'node:path';
import { CodedError } from '../errors.ts';
import { LOG_LEVELS, type LogLevel } from './log.ts';

export type Environment = Record<string, string | undefined>;

export interface Settings {
  /** The folder that holds the keystore, the public store and exports. */
  home: string;
  keystore: string;
  exports: string;
  bake: string;
  /** Folders that no path argument may reach. */
  privateFolders: string[];
  vtaMode: boolean;
  logLevel: LogLevel;
  verboseErrors: boolean;
}

const ownPackage = createRequire(import.meta.url).resolve('sovereign-suite/package.json');

export const VERSION: string = JSON.parse(fs.readFileSync(ownPackage, 'utf8')).version;

/** A path inside the installed package. */
export function packagePath(...parts: string[]): string {
  return path.join(path.dirname(ownPackage), ...parts);
}

/** The built script behind one of the three commands, for `node` to run. */
export function commandPath(name: 'mage' | 'swordsman' | 'sovereign'): string {
  return packagePath('dist', name, 'main.js');
}

/** An absolute path. No shell stands between a client and us, so `~` is ours to expand. */
export function absolutePath(written: string): string {
  return path.resolve(written.replace(/^~(?=$|[/\\])/, () => os.homedir()));
}

function logLevelFrom(written: string): LogLevel {
  const level = LOG_LEVELS.find((known) => known === written.trim().toLowerCase());
  if (level) return level;
  throw new CodedError('bad_setting', `LOG_LEVEL must be one of ${LOG_LEVELS.join(', ')}. Change or unset it.`);
}

const isOn = (written = ''): boolean => ['1', 'true'].includes(written.trim().toLowerCase());

export function readSettings(env: Environment = process.env): Settings {
  const defaultHome = absolutePath('~/.agentprivacy');
  const home = absolutePath(env.AGENTPRIVACY_HOME || defaultHome);
  return {
    home,
    keystore: path.join(home, 'swordsman'),
    exports: path.join(home, 'exports'),
    bake: absolutePath(env.AGENTPRIVACY_GUIDE_SITE || packagePath('dist', 'manual')),
    privateFolders: [...new Set([home, defaultHome])].map((folder) => path.join(folder, 'swordsman')),
    vtaMode: isOn(env.VTA_MODE),
    logLevel: logLevelFrom(env.LOG_LEVEL || 'info'),
    verboseErrors: isOn(env.VERBOSE_ERRORS),
  };
}
