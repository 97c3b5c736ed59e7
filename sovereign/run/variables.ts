// Chooses the variables to pass into a sandbox. A secret can have any name, so only known or requested names are
// passed.
import type { ClientVariables } from '../../shared/clients/client.ts';
import { CodedError } from '../../shared/errors.ts';
import type { Environment } from '../../shared/host/settings.ts';
import { findSecret } from '../../shared/secrets/issuers.ts';
import { isSecretName } from '../../shared/secrets.ts';
import { counted, quoted, someLines } from '../../shared/text.ts';

const namesIn = (text: string): string[] => text.trim().split(/\s+/);

/** What shells, terminals, the network and the usual toolchains need. */
const ORDINARY = namesIn(`
  PATH HOME USER LOGNAME SHELL PWD HOSTNAME LANG LANGUAGE LC_* TZ TZDIR EDITOR VISUAL PAGER MANPATH LESS CI DO_NOT_TRACK
  TERM TERM_PROGRAM* TERMINFO* COLORTERM COLORFGBG COLUMNS LINES NO_COLOR FORCE_COLOR CLICOLOR* LS_COLORS ZDOTDIR
  XDG_*_HOME XDG_*_DIRS __CF_USER_TEXT_ENCODING LOCALE_ARCHIVE WSL_DISTRO_NAME
  HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy
  SSL_CERT_FILE SSL_CERT_DIR *_CA_BUNDLE NODE_EXTRA_CA_CERTS NIX_SSL_CERT_FILE NIX_PATH NIX_PROFILES
  GIT_AUTHOR_* GIT_COMMITTER_* GIT_EDITOR GIT_PAGER GIT_CONFIG_GLOBAL GIT_CONFIG_NOSYSTEM
  NODE_ENV NODE_OPTIONS NODE_PATH NVM_DIR NVM_BIN NVM_INC FNM_* VOLTA_HOME PNPM_HOME BUN_INSTALL DENO_DIR COREPACK_HOME
  npm_config_cache npm_config_offline npm_config_prefix npm_config_registry NPM_CONFIG_PREFIX NPM_CONFIG_REGISTRY
  PYTHON* VIRTUAL_ENV PYENV_* CONDA_PREFIX CONDA_DEFAULT_ENV CONDA_EXE PIP_INDEX_URL UV_PYTHON
  GOPATH GOROOT GOBIN GOFLAGS GOPROXY GOPRIVATE GOCACHE GOMODCACHE GOTOOLCHAIN CARGO_HOME CARGO_TARGET_DIR RUSTUP_HOME
  RUSTUP_TOOLCHAIN RUSTFLAGS JAVA_HOME GRADLE_USER_HOME MAVEN_HOME ANDROID_HOME SDKMAN_DIR DOTNET_ROOT GEM_HOME GEM_PATH
  RBENV_* ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR HOMEBREW_PREFIX HOMEBREW_CELLAR HOMEBREW_REPOSITORY DEVELOPER_DIR SDKROOT
  CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS MAKEFLAGS CPATH LIBRARY_PATH LD_LIBRARY_PATH PKG_CONFIG_PATH
  AGENTPRIVACY_* STORAGE_PATH STORAGE_OWNER MAX_BUNDLE_SIZE VTA_MODE LOG_LEVEL VERBOSE_ERRORS`);

/** These describe the desktop and shell outside. They are dropped without a notice, because nobody would miss them. */
const OF_THE_SESSION = namesIn(`
  _ OLDPWD SHLVL TMPDIR MAIL *DISPLAY XAUTHORITY WINDOWID SSH_* DBUS_* XDG_* XPC_* __CF* GNOME_* GTK_* QT_* KDE_*
  DESKTOP_SESSION SESSION_MANAGER TERM_* ITERM_* VTE_* TMUX* LESS*`);

/** `*` in a name stands for any run of characters. */
function matcher(names: string[]): (name: string) => boolean {
  const sources = names.map((name) => name.replace(/[^\w*]/g, '\\$&').replaceAll('*', '.*'));
  const pattern = new RegExp(`^(${sources.join('|')})$`);
  return (name) => pattern.test(name);
}

const looksSecret = (name: string, value: string): boolean =>
  isSecretName(name) || findSecret(value) !== undefined || /:\/\/[^\s/]+@/.test(value);

export interface Variables {
  passed: Environment;
  /** The names of the variables that were not passed, and that the owner might miss. */
  withheld: string[];
}

/**
 * The variables that the owner `named` and the client's login always pass. Other known ones pass unless they look
 * secret.
 */
export function chooseVariables(env: Environment, client: ClientVariables | undefined, named: string[]): Variables {
  const wrong = named.find((name) => !/^[A-Za-z_]\w*$/.test(name));
  if (wrong !== undefined) {
    const name = quoted(wrong.replace(/=.*/s, '=…'));
    throw new CodedError(
      'bad_usage',
      `${name} is not a variable's name. Set it in your shell, and give the name alone.`,
    );
  }
  const wanted = [...named, ...(client?.login ?? [])];
  const isSetting = matcher([...ORDINARY, ...(client?.settings ?? [])]);
  const isOfTheSession = matcher(OF_THE_SESSION);
  const variables: Variables = { passed: {}, withheld: [] };
  for (const [name, value = ''] of Object.entries(env)) {
    if (wanted.includes(name) || (isSetting(name) && !looksSecret(name, value))) variables.passed[name] = value;
    else if (!isOfTheSession(name)) variables.withheld.push(name);
  }
  variables.withheld.sort();
  return variables;
}

export function noticeOfWithheld({ withheld }: Variables): string[] {
  if (withheld.length === 0) return [];
  const names = someLines(withheld, 6).join(', ');
  return [`It is not given ${counted(withheld.length, 'variable')} of yours: ${names}. --env NAME passes one on.`];
}
