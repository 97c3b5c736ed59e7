// What a call would do, as data. The readers in read/ produce these, and decide/ judges them.
import type { Loss } from '../shared/watch.ts';
import type { RuleId } from './rules/index.ts';

/** A file or folder. Its names are absolute, and may hold wildcards or a mark from read/marks.ts for an unknown part. */
export interface Target {
  path: string;
  /** Where it leads, through every link that is known. */
  real: string;
  /** It lies in a folder that this call made earlier. */
  made?: boolean;
  /** It is on another machine, or in a container. */
  remote?: boolean;
  /** It is in a container that has volumes, where even a temporary folder may be one of this machine's folders. */
  mounted?: boolean;
  /** An earlier part of the call may have changed the disk or this path, so the hook's lookup cannot be relied on. */
  inDoubt?: boolean;
  /** The call has placed a link, so the path may lead anywhere. */
  afterLink?: boolean;
}

export interface Read {
  kind: 'read';
  target: Target;
  /** `name` only mentions or lists it, `load` hands it to a program, and `content` prints or copies it. */
  use: 'name' | 'load' | 'content';
  /** It goes down into a folder. `maybe` is for a program that we know nothing about. */
  deep?: boolean | 'maybe';
}

export interface Write {
  kind: 'write';
  target: Target;
  /** `edit` keeps what the file holds, `replace` and `empty` discard it, and `folder` only makes a folder. */
  how: 'edit' | 'replace' | 'empty' | 'folder';
  /**
   * The call suggests that the file is new, as a copy from `.env.example` does. A lookup on the disk overrides this.
   */
  likelyNew?: boolean;
  /** If this is a folder, the call writes inside it instead, which is an effect of its own. */
  orInside?: boolean;
  /** The exact texts that go in and come out, where they are known. */
  texts?: string[] | undefined;
}

export interface Run {
  kind: 'run';
  words: string[];
  folder: string;
  /** Something is piped or redirected into it. */
  hasInput: boolean;
  /** The program that started it, directly or through a script. */
  parent: Run | undefined;
  /** If it fails, so does the whole call. */
  decidesExit: boolean;
}

/** The files that one of git's commands throws away. */
export interface Discards extends Pick<Loss, 'takes' | 'wholeRepository'> {
  targets: Target[];
  /** It may destroy more than these, as a reset to another commit does. */
  isPartial?: boolean;
}

/** A danger that has a name and no finer description, such as `terraform destroy`. */
export interface Danger {
  kind: 'danger';
  rule: RuleId;
  /** Fixed wording that follows the rule's reason. */
  detail?: string;
  /** As in `Finding`. */
  private?: string;
  /**
   * Everything that it can harm, if that is known. `isData` marks things such as a repository's history, which matter
   * even inside a folder of build output.
   */
  stake?: { targets: Target[]; isData?: boolean } | { branch: string; likelyNew: boolean };
  discards?: Discards | undefined;
}

export interface Send {
  kind: 'send';
  /** The hosts or people, as far as the call names them. */
  to: string[];
  /** `literal` is a secret that is written in the call. */
  carries: 'data' | 'secret' | 'literal';
  /** What is sent besides the address, with a mark for each unknown part. Undefined if none of it is known. */
  body?: string;
  /** The files that are sent as they are on the disk. */
  files?: string[];
  /** All of it was seen, and searched for the values of secrets. */
  isChecked?: boolean;
}

export type FileAct =
  | Read
  | Write
  /** `recoverable` means that version control keeps a copy. */
  | { kind: 'delete'; target: Target; deep: boolean; recoverable?: boolean }
  /** It is moved away. Where it lands is a write. */
  | { kind: 'move'; target: Target }
  /** Its mode or owner changes. `drastic` opens it to everyone, or shuts everyone out. */
  | { kind: 'chmod'; target: Target; deep: boolean; drastic: boolean };

export type Act =
  | FileAct
  | Run
  | Danger
  | { kind: 'tool'; name: string }
  /** `isOrdinary` means that an internal address is to be expected, as when a developer's own page is opened. */
  | { kind: 'connect'; url: string; isOrdinary: boolean }
  | Send
  /** The model is shown a secret itself, or a file that often holds one. */
  | { kind: 'print'; secret: 'value' | 'file' };

/** The shell command that an effect is part of. */
export interface Script {
  text: string;
  folder: string;
  /**
   * Set if the shell is unknown and this is not the likeliest one. `foreign` means that the text did not parse in it.
   */
  guess?: 'other-shell' | 'foreign';
}

export type Effect = Act & {
  /** Where in the call, such as `command, line 1, column 12`. */
  at?: string | undefined;
  /** Undefined for what a tool does by itself. */
  script?: Script | undefined;
  /**
   * The program that causes this effect directly. It is not set for a redirection, or for a script that a program runs.
   */
  by?: Run | undefined;
};

export const isOnFile = (effect: Effect): effect is Effect & FileAct => 'target' in effect;

export const readsSecret = (effect: Effect): boolean =>
  effect.script?.guess !== 'foreign' &&
  (effect.kind === 'print' || (effect.kind === 'send' && effect.carries === 'secret'));

export const sendsOut = (effect: Effect): boolean =>
  effect.script?.guess !== 'foreign' && effect.kind === 'send' && effect.carries !== 'literal';
