// What the environment decides, for every command.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { CodedError } from '../errors.ts';
import { MAX_BYTES } from '../limits.ts';
import { publicKeyFrom } from '../signer.ts';
import { absolutePath, homeFrom } from './home.ts';
import { LOG_LEVELS, type LogLevel } from './log.ts';
import { ownService } from './system.ts';

export { absolutePath };

export type Environment = Record<string, string | undefined>;

/** In a home, the keystore first. */
export const PRIVATE_FOLDERS = ['swordsman', 'envoy', 'proxy', 'watch'];

export interface Settings {
  /** The folder that holds the keystore, the public store and exports. */
  home: string;
  keystore: string;
  /** The folder of the API key and the decision cache. */
  envoy: string;
  exports: string;
  publicStore: string;
  /** Where the proxy keeps what each tool was when first seen. */
  pins: string;
  /** The key whose public store it must be, in hex. */
  storeOwner?: string;
  /** In UTF-16 units. Zero is no limit. */
  maxBundleSize: number;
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

function logLevelFrom(written: string): LogLevel {
  const level = LOG_LEVELS.find((known) => known === written.trim().toLowerCase());
  if (level) return level;
  throw new CodedError('bad_setting', `LOG_LEVEL must be one of ${LOG_LEVELS.join(', ')}. Change or unset it.`);
}

function bundleSizeFrom(written: string): number {
  if (/^\d{1,15}$/.test(written.trim())) return Number(written);
  throw new CodedError('bad_setting', 'MAX_BUNDLE_SIZE must be a whole number, or 0 for no limit. Change or unset it.');
}

function storeOwnerFrom(written: string): string {
  const publicKeyHex = publicKeyFrom(written);
  if (publicKeyHex) return publicKeyHex;
  throw new CodedError('bad_setting', 'STORAGE_OWNER must be a did:key or a public key. Change or unset it.');
}

const isOn = (written = ''): boolean => ['1', 'true'].includes(written.trim().toLowerCase());

export function readSettings(env: Environment = process.env): Settings {
  const defaultHome = homeFrom();
  const home = homeFrom(env.AGENTPRIVACY_HOME);
  // Under a system install, the service writes what the person's Mage reads.
  const service = ownService(home);
  const servedHome = service?.home ?? home;
  const usualBake = service && fs.existsSync(service.bake) ? service.bake : packagePath('dist', 'manual');
  return {
    home,
    keystore: path.join(home, 'swordsman'),
    envoy: path.join(home, 'envoy'),
    exports: path.join(servedHome, 'exports'),
    publicStore: absolutePath(env.STORAGE_PATH || path.join(servedHome, 'public')),
    pins: path.join(home, 'proxy'),
    storeOwner: env.STORAGE_OWNER ? storeOwnerFrom(env.STORAGE_OWNER) : undefined,
    maxBundleSize: env.MAX_BUNDLE_SIZE ? bundleSizeFrom(env.MAX_BUNDLE_SIZE) : MAX_BYTES,
    bake: absolutePath(env.AGENTPRIVACY_GUIDE_SITE || usualBake),
    privateFolders: [...new Set([home, defaultHome])].flatMap((folder) =>
      PRIVATE_FOLDERS.map((name) => path.join(folder, name)),
    ),
    vtaMode: isOn(env.VTA_MODE),
    logLevel: logLevelFrom(env.LOG_LEVEL || 'info'),
    verboseErrors: isOn(env.VERBOSE_ERRORS),
  };
}
