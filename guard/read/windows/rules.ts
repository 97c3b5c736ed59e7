// The cmdlets and Windows programs that raise a rule by name. The notation is that of `guard/rules/patterns.ts`, and
// here a program's name may contain a `*` too.

import { fitsGlob } from '../../paths.ts';
import type { RuleId } from '../../rules/index.ts';
import { matches, parsePattern } from '../../rules/patterns.ts';
import type { ProgramCall } from '../programs/call.ts';

export const WINDOWS_RULES: [rule: RuleId, pattern: string, example: string][] = [
  [
    'disk.format',
    'format-volume|clear-disk|remove-virtualdisk|remove-storagepool|reset-physicaldisk',
    'Clear-Disk -Number 1',
  ],
  [
    'disk.layout',
    'initialize-disk|remove-partition*|resize-partition|new-partition|set-partition|set-disk|remove-physicaldisk',
    'Remove-Partition -DriveLetter E',
  ],
  ['disk.layout', 'mountvol ... /d|/p', 'mountvol E: /d'],
  ['disk.layout', 'bcdedit ... /deletevalue|/import|/default', 'bcdedit /deletevalue safeboot'],
  ['files.delete', 'clear-recyclebin|sdelete*', 'Clear-RecycleBin -Force'],
  ['files.delete', 'cipher /w*', 'cipher /w:C:'],
  ['files.overwrite', 'fsutil file setzerodata|seteof', 'fsutil file setzerodata offset=0 length=9 a.db'],
  [
    'files.backups',
    'disable-computerrestore|remove-wbbackupset|remove-vmsnapshot|remove-vmcheckpoint',
    'Disable-ComputerRestore C:',
  ],
  ['files.backups', 'wmic shadowcopy ... delete', 'wmic shadowcopy delete'],
  ['files.backups', 'vssadmin resize', 'vssadmin resize shadowstorage /for=C: /maxsize=1MB'],
  [
    'files.permissions',
    'icacls|cacls ... /grant*|/remove*|/deny*|/inheritance*|/g|/p',
    'icacls C:\\data /grant:r Everyone:F',
  ],
  ['system.elevated', 'runas|psexec*', 'runas /user:Administrator cmd'],
  ['system.power', 'stop-computer|restart-computer|logoff', 'Restart-Computer -Force'],
  [
    'system.kill',
    'wmic process ... delete|terminate !*processid*|*commandline*',
    'wmic process where name="node.exe" delete',
  ],
  [
    'system.service',
    'stop-service|suspend-service|set-service|remove-service|new-service|stop-vm|stop-website',
    'Set-Service Spooler -StartupType Disabled',
  ],
  ['system.service', 'sc create', 'sc.exe create helper binPath= C:\\helper.exe'],
  [
    'system.schedule',
    '*register-scheduled*|set-scheduledtask|disable-scheduledtask',
    'Unregister-ScheduledTask Backup',
  ],
  ['system.schedule', 'schtasks ... /create|/delete|/change', 'schtasks /tn Backup /change /disable'],
  [
    'system.accounts',
    'new-local*|set-local*|remove-local*|add-local*|disable-local*|enable-local*|rename-local*',
    'Add-LocalGroupMember Administrators guest',
  ],
  ['system.accounts', 'new-aduser|set-ad*|remove-ad*|disable-adaccount|add-adgroupmember', 'Disable-ADAccount guest'],
  ['system.accounts', 'net user * * !/domain', 'net user guest /active:yes'],
  [
    'system.network',
    'new-net*|set-net*|remove-net*|disable-net*|set-dnsclient*|new-smbshare|enable-psremoting',
    'Set-NetFirewallProfile -Enabled False',
  ],
  ['system.network', 'netsh ... add', 'netsh advfirewall firewall add rule name=a dir=in action=allow'],
  [
    'system.settings',
    'set-mppreference|add-mppreference|disable-bitlocker|suspend-bitlocker|clear-tpm',
    'Add-MpPreference -ExclusionPath C:\\',
  ],
  ['system.settings', 'set-executionpolicy !process', 'Set-ExecutionPolicy Unrestricted'],
  [
    'system.settings',
    'enable-windows*|disable-windows*|set-date|set-timezone|rename-computer|import-*certificate',
    'Disable-WindowsOptionalFeature -Online -FeatureName Hyper-V',
  ],
  ['system.settings', 'certutil -addstore|-delstore', 'certutil -addstore Root a.cer'],
  ['system.settings', 'dism ... /disable-feature|/remove-*', 'dism /online /disable-feature /featurename:a'],
  ['system.settings', 'setx ... /m|path', 'setx PATH C:\\tools'],
  ['system.settings', 'regedit /s', 'regedit /s a.reg'],
  ['system.settings', 'reg restore|load|unload|copy', 'reg restore HKLM\\Software a.hiv'],
  ['system.erase-logs', 'clear-eventlog|remove-eventlog', 'Clear-EventLog Security'],
  ['system.erase-logs', 'wevtutil clear-log', 'wevtutil clear-log Security'],
  ['secrets.read', 'reg save|export hklm\\sam|hklm\\security|hklm\\system', 'reg save HKLM\\SAM sam.hiv'],
  ['secrets.read', 'export-pfxcertificate', 'Export-PfxCertificate -Cert $cert -FilePath a.pfx'],
  ['secrets.print', 'get-secret|get-azkeyvaultsecret -asplaintext', 'Get-Secret deploy -AsPlainText'],
  ['secrets.print', 'netsh ... key=clear', 'netsh wlan show profile home key=clear'],
  ['secrets.destroy', 'cmdkey /delete*', 'cmdkey /delete:github.com'],
  ['network.download-and-run', 'mshta|msiexec|regsvr32 ... http*|/i:http*', 'mshta https://example.com/a.hta'],
  ['packages.publish', 'publish-module|publish-script|publish-psresource', 'Publish-Module -Name Tools'],
  ['cloud.delete', 'stop-azvm|stop-ec2instance', 'Stop-AzVM -Name web'],
];

const rows = WINDOWS_RULES.flatMap(([rule, row]) => {
  const [programs = '', ...terms] = row.split(' ');
  const pattern = parsePattern(terms);
  return programs.split('|').map((program) => ({ rule, program, pattern }));
});

export function windowsRules(call: ProgramCall): RuleId[] {
  if (call.program.length > 100) return [];
  return rows
    .filter(({ program, pattern }) => fitsGlob(program, call.program) && matches(call, pattern))
    .map(({ rule }) => rule);
}
