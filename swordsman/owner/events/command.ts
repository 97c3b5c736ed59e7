// The command's part of `sovereign events`: prints rows, keeps the cursor, and waits for a service that has stopped.
import os from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { CodedError } from '../../../shared/errors.ts';
import { asCodedError } from '../../../shared/host/failure.ts';
import { allServices, isRoot, ownService, type Service } from '../../../shared/host/system.ts';
import type { JsonObject } from '../../../shared/json.ts';
import { HEARTBEAT_MS, whoAndWhere } from '../../kinds/heartbeat.ts';
import { askService } from '../ask-service.ts';
import { ownGate, type PassphraseFlag } from '../open.ts';
import { openCursor, type StreamCursor } from './cursor.ts';
import { problemRow } from './rows.ts';
import { type Batch, type StreamRequest, streamEvents } from './stream.ts';

const RETRY_MS = 2000;
/** Each retry that reaches the service starts a process, so wait longer when the service answers with a failure. */
const SLOW_RETRY_MS = 60_000;
const ENROLMENTS_MS = 5000;

export interface EventsOptions extends PassphraseFlag {
  follow?: boolean;
  arguments?: boolean;
  cursor?: string;
  /** In seconds. */
  repeat?: number;
  allUsers?: boolean;
}

/** It must resolve only once the rows have left this process, because the cursor then moves past them. */
export type Print = (rows: JsonObject[]) => Promise<void>;

interface Run {
  options: EventsOptions;
  cursor: StreamCursor;
  print: Print;
}

function requestFor({ options, cursor }: Run, user: string): StreamRequest {
  const { follow, arguments: withArguments, repeat } = options;
  return { position: cursor.of(user)?.position, follow, withArguments, repeatMs: repeat && repeat * 1000 };
}

async function deliver({ cursor, print }: Run, user: string, { did, rows, position }: Batch): Promise<void> {
  if (rows.length > 0) await print(rows);
  if (position) cursor.save({ user, did, position });
}

/** With `follow`, this keeps retrying for as long as the person has a system install. */
async function streamFromService(run: Run, service: Service): Promise<void> {
  const { name: user, uid } = service.person;
  let did = run.cursor.of(user)?.did ?? null;
  let reportedAt = Number.NEGATIVE_INFINITY;
  async function tell(batch: Batch): Promise<void> {
    [did, reportedAt] = [batch.did, Number.NEGATIVE_INFINITY];
    await deliver(run, user, batch);
  }
  do {
    try {
      return await askService(
        service,
        { operation: streamEvents.id, input: requestFor(run, user) },
        { tell, progress() {} },
      );
    } catch (error) {
      const failure = asCodedError(error);
      if (performance.now() - reportedAt >= HEARTBEAT_MS) {
        reportedAt = performance.now();
        await run.print([problemRow({ user, host: os.hostname(), did }, failure)]);
      }
      if (!run.options.follow) return;
      await sleep(failure.code === 'no_socket' ? RETRY_MS : SLOW_RETRY_MS);
    }
  } while (allServices().some(({ person }) => person.uid === uid));
}

/** Root may use each person's socket. People who are enrolled later are followed too. */
async function streamFromAll(run: Run): Promise<void> {
  if (!isRoot())
    throw new CodedError('needs_sudo', "Only root may read everyone's events. Run this command with sudo.");
  if (!run.options.follow) {
    const services = allServices();
    if (services.length === 0)
      throw new CodedError('bad_setting', 'Nobody has a system install here. Run "sudo sovereign system install".');
    for (const service of services) await streamFromService(run, service);
    return;
  }
  const followed = new Map<number, Promise<unknown>>();
  for (;;) {
    for (const service of allServices()) {
      const { uid } = service.person;
      if (!followed.has(uid))
        followed.set(
          uid,
          streamFromService(run, service).finally(() => followed.delete(uid)),
        );
    }
    await sleep(ENROLMENTS_MS);
  }
}

export async function printEvents(options: EventsOptions, print: Print): Promise<void> {
  if (options.repeat && !options.follow) throw new CodedError('bad_usage', '--repeat goes only with --follow.');
  if (options.allUsers && process.env.SOVEREIGN_USER)
    throw new CodedError('bad_usage', 'Give --user or --all-users, not both.');
  const run = { options, print, cursor: openCursor(options.cursor) };
  if (options.allUsers) return streamFromAll(run);
  const service = ownService();
  if (service) return streamFromService(run, service);
  const { user } = whoAndWhere(ownGate().keystore.files);
  return streamEvents(requestFor(run, user), { ...options, onMessage: (batch) => deliver(run, user, batch) });
}
