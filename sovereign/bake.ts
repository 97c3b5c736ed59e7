// `sovereign bake`: bakes a source once, or again whenever it changes.
import type { BakeReport } from '../bake/bake.ts';
import type { PdfMemory } from '../bake/pdf/protocol.ts';
import type { FileNotice } from '../bake/sources/draft.ts';
import { CodedError, errnoOf } from '../shared/errors.ts';
import { asCodedError } from '../shared/host/failure.ts';
import { readSettings } from '../shared/host/settings.ts';
import type { Progress } from '../shared/host/terminal.ts';

export interface BakeOptions {
  out: string;
  watch?: boolean;
}

export interface BakeListener {
  progress: Progress;
  baked(report: BakeReport): void;
  /** The files that were left out of a bake that then failed. They are often the reason. */
  skipped(notices: FileNotice[]): void;
  warn(message: string): void;
  watching(): void;
  bakedAgain(report: BakeReport): void;
  failedAgain(error: CodedError): void;
}

export async function bakeOnce(
  source: string,
  out: string,
  listener: Pick<BakeListener, 'progress' | 'skipped' | 'warn'>,
  pdfs?: PdfMemory,
): Promise<BakeReport> {
  // `sovereign --help` loads this file too, and needs none of the parsers.
  const [{ bake }, { rememberOrigin }] = await Promise.all([import('../bake/bake.ts'), import('../bake/origin.ts')]);
  const { home, privateFolders } = readSettings();
  const { show, clear } = listener.progress;
  let result: BakeReport;
  try {
    result = bake({ source, out, privateFolders, progress: show, pdfs });
  } catch (error) {
    clear();
    if (error instanceof CodedError) listener.skipped((error.extra.skipped ?? []) as FileNotice[]);
    throw error;
  }
  clear();
  try {
    // The manual is baked by a build, which must leave nothing in its user's home.
    if (result.out !== readSettings({}).bake) rememberOrigin(home, result.source, result.out);
  } catch (error) {
    if (!errnoOf(error)) throw error;
    listener.warn(`${home} cannot be written (${errnoOf(error)}), so doctor will not notice when this bake is stale.`);
  }
  return result;
}

/** Runs until it is interrupted. After the first bake, one that fails leaves the last in place, and the watch goes on. */
async function watchSource(source: string, out: string, listener: BakeListener): Promise<never> {
  const [{ realSource }, { nextChange, stampOf }] = await Promise.all([
    import('../bake/bake.ts'),
    import('../bake/watch.ts'),
  ]);
  const real = realSource(source);
  const look = (): string => stampOf(real, readSettings().privateFolders);
  // Taken first, so that an edit made during a bake starts another.
  let stamp = look();
  const pdfs: PdfMemory = new Map();
  listener.baked(await bakeOnce(source, out, listener, pdfs));
  listener.watching();
  for (;;) {
    stamp = await nextChange(look, stamp);
    await bakeOnce(source, out, listener, pdfs).then(listener.bakedAgain, (error) =>
      listener.failedAgain(asCodedError(error)),
    );
  }
}

export async function runBake(source: string, { out, watch }: BakeOptions, listener: BakeListener): Promise<void> {
  // An unset shell variable must not stand for the current folder.
  if (!source || !out) throw new CodedError('bad_usage', 'SOURCE and --out must not be empty. Give both paths.');
  if (watch) await watchSource(source, out, listener);
  else listener.baked(await bakeOnce(source, out, listener));
}
