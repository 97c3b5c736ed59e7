// The package's `bake` export.
import { CodedError } from '../shared/errors.ts';
import { type Environment, readSettings } from '../shared/host/settings.ts';
import { type BakeOptions, type BakeReport, bake as bakeOutside } from './bake.ts';

export type { BakeReport };

export interface BakeRequest extends Omit<BakeOptions, 'privateFolders' | 'pdfs'> {
  /** Where settings are read from, and so which keystore is kept out of the bake. Default: `process.env`. */
  env?: Environment;
}

/** Turns notes or a wiki into a folder that the servers can search and cite, as `sovereign bake` does. */
export function bake({ env, ...request }: BakeRequest): BakeReport {
  // Refuse an empty path, as from an unset variable, because it would mean the current folder.
  if (!request.source || !request.out)
    throw new CodedError('bad_input', 'source and out must not be empty. Give both paths.');
  return bakeOutside({ ...request, privateFolders: readSettings(env).privateFolders });
}
