// The names by which classify.ts knows files and folders.
import { CLIENT_CREDENTIALS, CLIENT_SETTINGS } from '../client-paths.ts';
import { setOf } from './rule.ts';

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'), 'i');

// Matches `/a/.env.example`, not `/a/.env`.
export const SAMPLE =
  /\.(pub|example|sample|template|tpl|dist|defaults|schema|md)$|\/(fixtures|testdata|node_modules)\//i;
export const CREDENTIAL = anyOf(
  /(^|\/)\.ssh(\/(?!(known_hosts|config|authorized_keys)[^/]*$)|$)/,
  /(^|\/)(id_(rsa|dsa|ecdsa|ed25519)(_sk)?|ssh_host_[a-z0-9]+_key)$/,
  /(^|\/)\.(aws|azure|gnupg|kube|docker|password-store|oci)(\/\*+)?$/,
  // Matches `/a/.kube/config`, not `/a/.kube/cache`.
  /(^|\/)\.(aws\/(credentials|sso|cli)|azure\/|gnupg\/|password-store\/|kube\/config|docker\/config\.json)/,
  /(^|\/)\.config\/(gcloud|gh\/hosts|hub$|op\/|rclone|doctl|sops|age\/)/,
  // The same tools' folders on Windows and on macOS, where they are not in `.config`.
  // Matches `/a/appdata/roaming/gcloud`, not `/a/appdata/roaming/npm`.
  /(^|\/)appdata\/roaming\/((gcloud|rclone|doctl|sops|gnupg)(\/|$)|github cli\/hosts|terraform\.d\/credentials)/,
  /(^|\/)library\/application support\/(doctl|sops)(\/|$)/,
  // Matches `/a/pgpass.conf`, not `/a/postgresql.conf`.
  /(^|\/)(pgpass\.conf|\.mylogin\.cnf|\.?rclone\.conf)$/,
  // Windows' own store of logins, and the keys to it.
  /(^|\/)appdata\/(roaming|local)\/microsoft\/(credentials|protect|vault)(\/|$)/,
  // A user's own `.npmrc`, and not a project's. Git Bash and WSL have their own names for a drive.
  /^(([a-z]:|(\/mnt)?\/[a-z])?\/(home|users)\/[^/]+|(\/var)?\/root)\/\.npmrc$/,
  // Matches `/a/.netrc`, not `/a/netrc.go`.
  /(^|\/)[._](netrc|pgpass|my\.cnf|git-credentials|pypirc|vault-token|s3cfg|boto|credentials\.json)$/,
  /(^|\/)\.(cargo|gem|terraform\.d)\/credentials/,
  CLIENT_CREDENTIALS,
  /(^|\/)\.env\.(prod|production|live)(\.local)?$/,
  // Matches `/etc/shadow`, not `/etc/hosts`.
  /^(\/private)?\/etc\/(g?shadow-?|master\.passwd|sudoers(\.d\/.*)?|ssl\/private(\/.*)?|kubernetes\/admin\.conf)$/,
  // Matches `/library/keychains/a`, not `/library/fonts/a`.
  /\/library\/keychains|\/\.local\/share\/keyrings|\/system32\/config\/(sam|security|system)$/,
  /\/(login data|cookies|cookies\.sqlite|logins\.json|key[34]\.db|wallet\.dat)$/,
  /\.(kdbx|ppk)$|^\/proc\/[^/]+\/mem$/,
);
export const SENSITIVE = anyOf(
  // Matches `/a/.env.local`, not `/a/.environment`.
  /(^|\/)\.env(rc|\*|[.-][^/]*)?$|\.env$|(^|\/)\.(npmrc|dev\.vars|htpasswd|yarnrc\.yml)$/,
  /\.(pem|key|p8|p12|pfx|jks|keystore|tfstate|tfstate\.backup|tfvars|ovpn)$/,
  // Matches `/a/secrets.json`, not `/a/secrets.ts`.
  /(^|\/)(\.?secrets?|credentials?|kubeconfig)(\.(json|ya?ml|toml|ini|txt|xml|csv))?$/,
  /(^|\/)(service[-_]?account|client[-_]secret)[^/]*\.json$/,
  /\/psreadline\/[^/]+_history\.txt$/,
  // Matches `/a/.bash_history`, not `/a/history`.
  /(^|\/)\.[a-z]+_history$|^\/proc\/[^/]+\/environ$|^(\/var)?\/run\/secrets\/|^\/etc\/passwd$/,
);

// Matches `/tmp/a`, not `/tmp`.
export const TEMPORARY =
  /^((\/private)?(\/var)?\/tmp|(\/private)?\/var\/folders|\/dev\/shm|[a-z]:\/(windows\/)?te?mp)\/.|\/appdata\/local\/temp\/./i;
export const SYSTEM = anyOf(
  // Matches `/usr/bin`, not `/users/dev`.
  /^(\/private)?\/(etc|usr|bin|sbin|lib(32|64)?|boot|efi|sys|proc|var|opt|run|snap|nix|system|library|applications)(\/|$)/,
  /^[a-z]:\/(windows|program files( \(x86\))?|programdata)(\/|$)/,
);
export const STARTUP = anyOf(
  // Matches `/a/.zshrc`, not `/a/zshrc.md`.
  /(^|\/)\.(bashrc|bash_(profile|login|logout|aliases)|profile|z(shrc|shenv|profile|login)|[kc]shrc|xinitrc|gitconfig)$/,
  /(^|\/)\.ssh\/(authorized_keys2?|config|rc|known_hosts)$/,
  /(^|\/)\.config\/(fish|autostart|systemd|environment\.d)\//,
  // Matches `/library/launchagents/a`, not `/library/logs/a`.
  /\/library\/launch(agents|daemons)\/|\/start menu\/programs\/startup\/|profile\.ps1$/,
  /(^|\/)\.git\/(hooks\/|config$)/,
  CLIENT_SETTINGS,
  /(^|\/)dist\/((sovereign|swordsman)\/[^/]+\.js|own-tools\.json)$/,
);
// Matches `/dev/sda1`, not `/dev/stdin`.
export const DISK =
  /^\/dev\/((s|h|v|xv)d[a-z*?[]|nvme|mmcblk|r?disk|md\d|md\/|dm-|mapper\/|loop\d|nbd|ada?\d|da\d|k?mem$|root$|vg)|^\/physicaldrive\d/i;

/** Folders that a tool makes again, and whose names nobody gives to anything else. */
export const GENERATED = setOf(`
  node_modules bower_components jspm_packages __pycache__ __pypackages__ .venv venv .tox .nox .eggs .hypothesis .cache
  .next .nuxt .output .svelte-kit .astro .angular .expo .docusaurus .turbo .vite .parcel-cache .nx .nyc_output .swc
  .gradle .dart_tool .stack-work .build .zig-cache zig-out zig-cache dist-newstyle deriveddata pods cmakefiles .terraform
  .terragrunt-cache .serverless .aws-sam cdk.out .ipynb_checkpoints .sass-cache .jekyll-cache htmlcov storybook-static
  playwright-report test-results .pnpm-store _cacache _npx _build _site elm-stuff .cxx .webpack .rollup.cache .wrangler
  .vs .cpcache .bloop .metals .ccls-cache .clangd .quasar .vinxi .nitro .open-next .contentlayer .temp .tmp autom4te.cache`);
/** Names that mean output inside a project, and may mean anything elsewhere. */
export const OUTPUT = setOf(`
  dist build out target coverage obj bin tmp temp cache caches logs log vendor deps generated gen __generated__ output
  artifacts reports site debug release env wheelhouse .bundle testresults scratch lib-cov esm cjs __snapshots__
  screenshots`);
// Matches `dist-web`, not `distance`.
export const OUTPUT_NAME =
  /^(dist|build|out|cmake-build|bazel|coverage|tmp|temp|\.?venv)[-_.]|[-_](build|dist|output|tmp)$/;
// Matches `.pytest_cache`, not `cache.py`.
export const GENERATED_NAME =
  /^\.[\w.-]*cache$|\.(egg-info|dist-info|dsym|xcresult)$|^(\.coverage.*|\.ds_store|thumbs\.db|nohup\.out|a\.out|cmakecache\.txt|core\.[\d*]+)$/;
// Matches `a.pyc`, not `a.py`.
export const LEFTOVER_FILE =
  /(\.(py[cod]|py\[co\]|o|obj|a|so|class|log|log\.?[\d*]+|tmp|temp|sw[op]|orig|rej|bak|tsbuildinfo|map|pid|out|aux|toc|prof|gcda|gcno|lcov|hi|beam|d|test|snap|whl|tgz)|~)$/;
/** Under one of these, `cache` or `logs` is the name of a module. */
export const SOURCE = setOf('src app lib internal pkg');
// Matches `/documents/a`, not `/documentation/a`.
export const PERSONAL = /^\/(documents|desktop|pictures|photos|music|movies|videos|dropbox|onedrive|backups?)(\/|$)/i;
export const DATA_FILE = /\.(db|sqlite3?|duckdb|mdb|rdb|aof|dump|tfstate|kdbx|ibd)$/i;
export const SCRATCH_DATA = /(^|[/._-])(test|tests|tmp|temp|cache|scratch)[._-][^/]*$/i;

/** Folders without which the machine, or everyone's work on it, is gone. */
export const VITAL_FOLDER = new RegExp(
  `^(${[
    '/|[a-z]:/?|/mnt/[a-z]',
    '(/private)?/(bin|boot|dev|etc|home|lib|lib32|lib64|opt|proc|root|sbin|srv|sys|usr|var|system|library|users|applications|private)',
    '/usr/(bin|sbin|lib|lib64|local|share)|/var/lib|/system/library|/boot/(efi|grub2?)|/(home|users)/[^/]+',
    '[a-z]:/(windows(/system32)?|users(/[^/]+)?|program files( \\(x86\\))?)',
  ].join('|')})$`,
  'i',
);
// Matches `/etc/fstab`, not `/etc/hosts`.
export const VITAL_FILE = /^(\/etc\/(passwd|shadow|group|fstab|sudoers)|\/proc\/sysrq-trigger|\/boot\/vmlinuz.*)$/i;
