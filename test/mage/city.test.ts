import { beforeAll, expect, test } from 'vitest';
import { hashOf } from '../support/keystore.ts';
import { serve } from '../support/world.ts';

let mage = null;
beforeAll(async () => {
  mage = await serve('mage');
});

test.each([
  ['everything', {}, []],
  ['VTA_MODE', { VTA_MODE: '1' }, []],
  ['one toolset', {}, ['--toolsets', 'city']],
  ['no bake', { AGENTPRIVACY_GUIDE_SITE: '/no/such' }, []],
])('with %s, the overview and routes name only tools that work', async (_, env, args) => {
  const server = await serve('mage', env, args);
  const listed = (await server.request('tools/list')).result.tools.map(({ name }) => name);
  const { capabilities, bake } = await server.ok('experience_overview');
  const named = capabilities.flatMap(({ tools }) => tools);
  expect(named).toEqual(bake.ready ? listed : listed.filter((name) => !/^guide_|key_evolve/.test(name)));
  for (const intent of ['arrive', 'learn', 'carry', 'cast', 'collaborate']) {
    const { tools, next } = await server.ok('experience_route', { intent });
    expect(named).toEqual(expect.arrayContaining([...tools, ...(next.match(/\w+_\w+/g) ?? [])]));
  }
});

const action = (change) => ({
  operationId: 'operation-0000001',
  subject: 'did:example:1',
  audience: 'https://city.example',
  page: 'https://CITY.example:443/a/../wall',
  action: 'sticker.place',
  target: 'wall:1',
  contentDigest: hashOf(1),
  expiresAt: new Date(Date.now() + 60_000).toISOString(),
  ...change,
});

test('a browser action is hashed, and never authorised', async () => {
  const result = await mage.ok('browser_action_prepare', action({ authorized: true }));
  expect(result).toMatchObject({ intentDigest: hashOf(result.intent), authorized: false, dispatched: false });
  expect([result.intent.page, Object.keys(result.intent).length]).toEqual(['https://city.example/wall', 9]);
});

test.each([
  { operationId: 'short' },
  { subject: 'did: x' },
  { audience: 'http://city.example' },
  { audience: 'https://city.example/' },
  { page: 'https://other.example/' },
  { page: 'https://user@city.example/' },
  { page: 'https://city.example/?' },
  { page: 'https://city.example/#a' },
  { target: '-x' },
  { expiresAt: '2020-01-01T00:00:00Z' },
  { expiresAt: '2999-01-01T00:00:00Z' },
])('a browser action with %j is refused, naming the field', async (change) => {
  expect((await mage.fails('browser_action_prepare', action(change))).error).toContain(Object.keys(change)[0]);
});

test('an invitation stays a private draft', async () => {
  const eventDraft = { kind: 'mages.visitor-promise/1', publish: false, action: 'invitation', summary: 'Come in' };
  expect(await mage.ok('city_invitation_draft', { summary: 'Come in' })).toMatchObject({
    eventDraft,
    draftDigest: hashOf(eventDraft),
    sent: false,
  });
  for (const summary of [' ', 'a\nb', 'x'.repeat(501)])
    expect((await mage.fails('city_invitation_draft', { summary })).code).toBe('bad_input');
});
