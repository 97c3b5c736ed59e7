// These URLs are strings to classify. None is opened.
import { expect, test } from 'vitest';
import { classifyHost, hostOf } from '../../guard/address.ts';

const HOSTS = {
  public:
    'example.org 8.8.8.8 [2606:4700::1111] localhost.example.org 127.0.0.1@example.org 172.32.0.1 [::ffff:8.8.8.8]',
  loopback:
    'localhost LOCALHOST. a.localhost 127.1 0177.0.0.1 0x7f000001 2130706433 0 [::1] [::] [::ffff:127.0.0.1] a@127.0.0.1 ①②⑦.0.0.1 %31%32%37.0.0.1 127.0.0.1.nip.io',
  private: '10.0.0.1 172.16.0.1 192.168.1.1 100.64.0.1 [fd12::1] [2002:a00:1::] printer.local intranet',
  'link-local': '169.254.1.1 [fe80::1] [fe80::1%25eth0]',
  metadata:
    '169.254.169.254 169.254.169.254. 0xa9.0xfe.0xa9.0xfe 2852039166 [::ffff:a9fe:a9fe] [::a9fe:a9fe] [64:ff9b::a9fe:a9fe] [fd00:ec2:0::254] Metadata.Google.Internal 100.100.100.200',
};

test.each(Object.entries(HOSTS).flatMap(([kind, hosts]) => hosts.split(' ').map((host) => [host, kind])))(
  '%s is %s',
  (host, kind) => {
    for (const scheme of ['http://', 'gopher://', '']) expect(classifyHost(`${scheme}${host}:8080/a`)).toBe(kind);
  },
);

test('slashes are read as a browser reads them', () => {
  expect(hostOf('http:\\\\127.1\\a')).toBe('127.0.0.1');
  expect(hostOf(' HTTP:/Example.org')).toBe('example.org');
});

test.each(['', 'file:///etc/hosts', 'data:text/plain,a', 'http://[', 'two words'])('%j has no host', (url) => {
  expect(classifyHost(url)).toBeUndefined();
});
