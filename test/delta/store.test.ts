import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { storeFilesAt } from '../../shared/host/public-store.ts';
import { DID, emptyHome, keystore, PUBLIC_KEY } from '../support/keystore.ts';
import { serve, tempDir, tempFile } from '../support/world.ts';
import { claim, contentsOf, localMage, OTHER_SEED, owner, PUBLIC_KEY_BASE64 } from './support.ts';

const posix = process.platform !== 'win32';
const identity = (me, address = DID) => me.mage.ok('delta_verify_identity', { address });
const didOf = ({ networkReceipt }) => networkReceipt.signature.publicKeyRef;

/** Starts a Swordsman, asks nothing of it, and lets it end. */
const startAndStop = async (env) => (await serve('swordsman', env)).close();

describe('a running Mage', () => {
  it('sees new receipts, bundles, canon and reputation', async () => {
    const me = await owner();
    expect(await identity(me)).toEqual({ reputation: null, store: { owner: null, pinned: false } });
    const { receipt } = await me.canonize();
    const { networkReceipt, masterReceipt } = await me.sign(claim(80, 60));

    expect(await me.resource(`receipts/${encodeURIComponent(networkReceipt.receiptHash)}`)).toEqual(networkReceipt);
    const bundle = await me.resource(`bundles/${masterReceipt.base.bundleId}`);
    expect((await me.mage.ok('delta_run_engine', { bundle })).receipt).toEqual(masterReceipt.base);
    expect(await me.mage.ok('delta_canon_get', { canonId: receipt.canon_id })).toMatchObject({
      receipt,
      signer: DID,
      imported: false,
    });
    for (const address of [DID, PUBLIC_KEY, PUBLIC_KEY_BASE64]) {
      // Only the latest score is within 10 of the consensus, which is itself.
      const expected = { signerAddress: DID, receipts: 4, canonRate: 0.25, accuracy: 0.25, score: 20.8 };
      expect((await identity(me, address)).reputation).toMatchObject(expected);
    }
    for (const uri of ['receipts/../store', 'bundles/nothing']) expect((await me.resource(uri)).code).toBe(-32002);
  });

  it('looks up an id without listing or reading the others', async () => {
    const me = await owner();
    const { receipt } = await me.canonize();
    const read = [];
    const store = {
      read: (file) => read.push(file) && storeFilesAt(me.folder).read(file),
      list: () => expect.unreachable(),
    };
    const call = localMage({ store });
    expect((await call('delta_canon_get', { canonId: receipt.canon_id })).receipt).toEqual(receipt);
    expect((await call('delta_canon_qualify', { claimId: 'wall', snapshot: { vScore: 90 } })).result.qualifies).toBe(
      true,
    );
    expect(read).toHaveLength(5);
  });

  it('reports a bad file, and does not count it', async () => {
    const me = await owner();
    const [good, { path: file, networkReceipt, masterReceipt }] = [await me.sign(claim(70)), await me.sign(claim(71))];
    const text = fs.readFileSync(file, 'utf8');
    const spoilers = [
      () => fs.writeFileSync(file, text.replace('vscore:99', 'vscore:98')),
      () => fs.writeFileSync(file, text.replace('"value":71', '"value":17')),
      () => fs.writeFileSync(file, text.slice(0, 500)),
      () => fs.writeFileSync(file, text + ' '.repeat(3 << 20)),
      () => fs.writeFileSync(file, JSON.stringify(networkReceipt)),
      () => fs.copyFileSync(good.path, file),
      () => fs.mkdirSync(file),
      ...(posix ? [() => fs.symlinkSync(tempFile(text), file), () => execFileSync('mkfifo', [file])] : []),
    ];
    for (const spoil of spoilers) {
      expect((await identity(me)).reputation.receipts).toBe(2);
      fs.rmSync(file);
      spoil();
      const ignored = [{ file: `receipts/${path.basename(file)}` }];
      expect(await identity(me)).toMatchObject({ reputation: { receipts: 1 }, store: { ignoredCount: 1, ignored } });
      for (const uri of [`receipts/${networkReceipt.receiptHash}`, `bundles/${masterReceipt.base.bundleId}`]) {
        expect((await me.resource(uri)).data.code).toBe('bad_record');
      }
      // A retry mends its own file.
      await me.sign(claim(71));
    }
  });

  it("takes no stranger's records for the owner's, and with STORAGE_OWNER no stranger's store", async () => {
    const [me, stranger] = await Promise.all([owner(), owner({}, OTHER_SEED)]);
    await me.sign(claim(70));
    const { receipt } = await stranger.canonize();
    const ask = async (env) => {
      const call = localMage({ env: { ...me.env, ...env } });
      const { result, store } = await call('delta_canon_qualify', { claimId: 'wall', snapshot: { vScore: 99 } });
      const found = (await call('delta_canon_get', { canonId: receipt.canon_id })).receipt !== null;
      return { qualifies: result.qualifies, found, owner: store.owner, pinned: store.pinned };
    };
    fs.cpSync(stranger.folder, me.folder, { recursive: true, filter: (file) => !file.endsWith('store.json') });
    expect(await ask()).toEqual({ qualifies: false, found: false, owner: DID, pinned: false });
    expect((await identity(me, receipt.canonized_by)).reputation).toBeNull();

    fs.cpSync(stranger.folder, me.folder, { recursive: true });
    expect(await ask()).toMatchObject({ owner: receipt.canonized_by, pinned: false });
    expect(await ask({ STORAGE_OWNER: DID })).toEqual({ qualifies: false, found: false, owner: DID, pinned: true });
    expect((await me.swordsman.fails('canon_commit', { claimId: 'wall' })).code).toBe('not_qualified');
  });
});

describe('the Swordsman', () => {
  it('finishes at its next start what a crash left unpublished, and brings back a deleted store', async () => {
    const me = await owner();
    await me.sign(claim(60));
    const earlier = tempDir();
    fs.cpSync(me.folder, earlier, { recursive: true });
    await me.canonize();
    const whole = contentsOf(me.folder);
    for (const leave of [() => fs.cpSync(earlier, me.folder, { recursive: true }), () => {}]) {
      fs.rmSync(me.folder, { recursive: true });
      leave();
      await startAndStop(me.env);
      expect(contentsOf(me.folder)).toEqual(whole);
    }
  });

  it('returns a receipt that it cannot publish, and publishes it with the next', async () => {
    const folder = tempFile('in the way');
    const me = await owner({}, undefined, { STORAGE_PATH: folder });
    expect(await me.sign(claim(70))).toMatchObject({ published: false, ledgerLength: 1 });
    fs.rmSync(folder);
    expect((await me.sign(claim(71))).published).toBe(true);
    expect((await identity(me)).reputation.receipts).toBe(2);
  });

  it('publishes again after a repair has renumbered the ledger', async () => {
    const me = await owner();
    await me.swordsman.ok('key_sign', { walk: ['harbour'] });
    const first = await me.canonize();
    me.setLines(me.lines().slice(1));
    await me.owner('repair');
    expect(await me.swordsman.ok('canon_commit', { claimId: 'wall' })).toEqual({ ...first, ledgerLength: 4 });
    expect(fs.readFileSync(first.path, 'utf8')).toBe(`${me.lines()[3]}\n`);
  });

  it.runIf(posix)('lets other users read the store, whatever its umask', async () => {
    const { env, home } = await keystore();
    const umask = process.umask(0o077);
    const swordsman = await serve('swordsman', env).finally(() => process.umask(umask));
    await swordsman.ok('receipt_sign', claim(70));
    const folder = path.join(home, 'public');
    for (const name of ['', ...fs.readdirSync(folder, { recursive: true })]) {
      const stats = fs.statSync(path.join(folder, name));
      expect(stats.mode & 0o777).toBe(stats.isFile() ? 0o644 : 0o755);
    }
  });
});

describe('swordsman import', () => {
  const importing = async (me, content, signer) =>
    (await me.owner('import', tempFile(content), '--signer', signer, '--json')).json;

  it("counts another signer's receipts once, as theirs, and restores them from a backup", async () => {
    const [me, friend] = await Promise.all([owner(), owner({}, OTHER_SEED)]);
    const canon = await friend.canonize();
    const theirs = await Promise.all([70, 71, 72].map((score) => friend.sign(claim(score))));
    const signer = didOf(theirs[0]);
    expect(await importing(me, [...theirs, canon], signer)).toMatchObject({ imported: 4, known: 0 });
    expect(await importing(me, fs.readFileSync(theirs[0].path), signer)).toMatchObject({ imported: 0, known: 1 });

    expect((await identity(me, signer)).reputation).toMatchObject({ receipts: 3, canonRate: 1 / 3, accuracy: 1 });
    expect(await me.mage.ok('delta_canon_get', { canonId: canon.receipt.canon_id })).toMatchObject({
      signer,
      imported: true,
    });
    expect((await me.swordsman.fails('canon_commit', { claimId: 'wall' })).code).toBe('not_qualified');

    // The same inputs at the same time give the same hash, under another signature.
    const mine = await me.sign(claim(70, 70, { asOf: theirs[0].asOf }));
    expect(await me.resource(`receipts/${theirs[0].networkReceipt.receiptHash}`)).toEqual(mine.networkReceipt);
    expect((await identity(me, signer)).reputation.receipts).toBe(3);

    const [backup, passphrase] = [
      path.join(tempDir(), 'backup'),
      ['--passphrase-file', tempFile('a long enough passphrase')],
    ];
    await me.owner('export', backup, ...passphrase);
    const elsewhere = await emptyHome();
    await elsewhere.owner('restore', backup, ...passphrase);
    expect(contentsOf(path.join(elsewhere.home, 'public'))).toEqual(contentsOf(me.folder));
  });

  it('takes all of a file or none, and only what is signed', async () => {
    const [me, friend] = await Promise.all([owner(), owner({}, OTHER_SEED)]);
    const signed = await friend.sign(claim(70));
    const [signer, receipt] = [didOf(signed), signed.networkReceipt];
    for (const [content, key, code] of [
      [[receipt, { ...receipt, tags: ['vscore:100'] }], signer, 'bad_receipt'],
      [signed.masterReceipt, signer, 'bad_receipt'],
      [receipt, DID, 'bad_receipt'],
      [[], signer, 'bad_receipt'],
      [receipt, 'someone', 'bad_signer'],
    ]) {
      expect((await importing(me, content, key)).code).toBe(code);
    }
    expect((await importing(friend, receipt, signer)).code).toBe('own_receipt');
    expect((await me.owner('import', tempFile(receipt))).exitCode).toBe(2);
    expect(me.lines()).toEqual([]);

    await importing(me, { ...receipt, note: 'unsigned', signature: { ...receipt.signature, by: 'anyone' } }, signer);
    expect(await me.resource(`receipts/${receipt.receiptHash}`)).toEqual(receipt);
  });
});
