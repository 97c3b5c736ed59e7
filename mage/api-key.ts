import { createLog } from '../shared/host/log.ts';

/** JevGuard's users have its API key in their client's config. The Mage holds no secret, so it drops the key unread. */
export function dropApiKey(): void {
  if (!('TYPESAFE_API_KEY' in process.env)) return;
  delete process.env.TYPESAFE_API_KEY;
  const next = 'Unset it, and run "sovereign envoy login".';
  createLog('mage', 'warn')('warn', `TYPESAFE_API_KEY was dropped, because the Mage holds no key. ${next}`);
}
