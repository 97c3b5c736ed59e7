// The jobs as systemd units. They are templates whose instance is the person's user id, so no user's text enters them.
import { type Service, SYSTEM_PACKAGE, SYSTEM_STATE } from '../../../shared/host/system.ts';
import { accounts } from '../accounts.ts';
import { runTool, tryTool } from '../tools.ts';
import { type Manager, PUSH_COMMAND, PUSH_EVERY_SECONDS, serveCommand } from './manager.ts';

export const UNIT_FOLDER = '/etc/systemd/system';

const DOCUMENTATION = `Documentation=file:${SYSTEM_PACKAGE}/docs/reference/system.md`;

/**
 * MemoryDenyWriteExecute would stop Node's compiler, and ProtectProc would hide who holds the keystore's lock.
 * ProtectHostname would keep the name that the machine had at boot, so heartbeats would name the wrong host.
 */
const HARDENING = `NoNewPrivileges=yes
PrivateTmp=yes
PrivateDevices=yes
ProtectClock=yes
ProtectControlGroups=yes
ProtectKernelLogs=yes
ProtectKernelModules=yes
ProtectKernelTunables=yes
RestrictNamespaces=yes
RestrictRealtime=yes
RestrictSUIDSGID=yes
LockPersonality=yes
SystemCallArchitectures=native
SystemCallFilter=@system-service
SystemCallErrorNumber=EPERM
LimitCORE=0
UMask=0027`;

const SERVICE = `[Unit]
Description=sovereign-suite Swordsman of user %i
${DOCUMENTATION}
RequiresMountsFor=${SYSTEM_STATE}
StartLimitIntervalSec=0

[Service]
ExecStart=${serveCommand('%i').join(' ')}
Restart=always
RestartSec=2
TimeoutStopSec=10
# It starts as root to give the person their sockets, and then becomes the key holder.
CapabilityBoundingSet=CAP_CHOWN CAP_SETUID CAP_SETGID
PrivateNetwork=yes
RestrictAddressFamilies=AF_UNIX
ProtectSystem=strict
ProtectHome=yes
ReadWritePaths=${SYSTEM_STATE}/%i
${HARDENING}

[Install]
WantedBy=multi-user.target
`;

const PUSH = `[Unit]
Description=sovereign-suite push to the witnesses of user %i
${DOCUMENTATION}

[Service]
Type=oneshot
User=${accounts.keyHolderName('%i')}
Environment=AGENTPRIVACY_HOME=${SYSTEM_STATE}/%i/home
ExecStart=${PUSH_COMMAND.join(' ')}
TimeoutStartSec=300
# It exits 1 if there is no witness, or one is out of reach. "sovereign doctor" reports a witness that is behind.
SuccessExitStatus=1
CapabilityBoundingSet=
RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6 AF_NETLINK
# A witness may be a folder anywhere that the key holder can write.
ProtectSystem=full
${HARDENING}
`;

const TIMER = `[Unit]
Description=sovereign-suite timer for the witnesses of user %i
${DOCUMENTATION}

[Timer]
OnActiveSec=60
OnUnitActiveSec=${PUSH_EVERY_SECONDS}

[Install]
WantedBy=timers.target
`;

export const UNIT_FILES: Record<string, string> = {
  [`${UNIT_FOLDER}/sovereign-suite@.service`]: SERVICE,
  [`${UNIT_FOLDER}/sovereign-suite-witness@.service`]: PUSH,
  [`${UNIT_FOLDER}/sovereign-suite-witness@.timer`]: TIMER,
};

/** The units that are enabled for one person. */
export const unitsOf = ({ person: { uid } }: Service): string[] => [
  `sovereign-suite@${uid}.service`,
  `sovereign-suite-witness@${uid}.timer`,
];

export const systemd: Manager = {
  start(service) {
    runTool('systemctl', 'daemon-reload');
    runTool('systemctl', 'start', ...unitsOf(service));
  },
  stop(service) {
    for (const unit of [...unitsOf(service), `sovereign-suite-witness@${service.person.uid}.service`]) {
      // Stopping a unit that was never installed fails, and does no harm.
      if (tryTool('systemctl', 'show', '--property=LoadState', unit) !== 'LoadState=not-found')
        runTool('systemctl', 'stop', unit);
    }
  },
  logOf: (service) => `"journalctl -u ${unitsOf(service)[0]}"`,
};
