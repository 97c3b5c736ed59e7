// The version of a client that is installed here.
import { execa } from 'execa';

async function askVersion(program: string): Promise<string | undefined> {
  const { stdout, failed } = await execa(program, ['--version'], { reject: false, input: '', timeout: 30_000 });
  return failed ? undefined : /\d+\.\d+\.\d+/.exec(stdout)?.[0];
}

/** Some clients take seconds to answer, so each is asked once. */
const asked = new Map<string, Promise<string | undefined>>();

/** Undefined if the client's command is not on the PATH, or does not say. */
export function installedVersion(program: string): Promise<string | undefined> {
  const version = asked.get(program) ?? askVersion(program);
  asked.set(program, version);
  return version;
}
