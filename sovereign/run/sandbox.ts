// The interface that bubblewrap and Seatbelt each implement. A profile says what is allowed, and depends on neither.
import type { Environment } from '../../shared/host/settings.ts';
import type { Profile } from './profile.ts';

export interface Launch {
  profile: Profile;
  /** The socket of the Swordsman outside, and the home in which programs inside look for it. */
  swordsman?: { socket: string; home: string };
  /** A folder to show in place of another. Only a sandbox that `bindsToFiles` can do this. */
  standIn?: { folder: string; for: string };
  cwd: string;
  env: Environment;
  /** Default: this process's own input and output. */
  stdio?: 'ignore';
}

export interface Sandbox {
  name: 'bubblewrap' | 'Seatbelt';
  /** Whether sockets that have no file are out of reach. */
  abstractSockets: 'closed' | 'open';
  /** True if a rule is attached to the file that had the path at the start, and so is lost if that file is replaced. */
  bindsToFiles: boolean;
  /** What the owner must be told before each run. */
  notices: string[];
  /** Returns the command's exit code. */
  run(launch: Launch, command: string[]): Promise<number>;
}
