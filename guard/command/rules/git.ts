import type { Rules } from '../rule.ts';

export const GIT = {
  'git.discard': {
    action: 'ask',
    reason: 'This throws away changes that were never committed.',
    safer: 'git stash push --include-untracked',
    commands: [
      'git reset --hard|--merge',
      'git checkout|switch -f|--force|--discard-changes',
      'git restore !--staged|-S|-p|--patch|--ours|--theirs',
      'git restore --worktree|-W',
      'git rm -f|--force !--cached|-n',
      'git rm . -r !--cached|-n',
      'git checkout-index -f|--force',
      'git read-tree --reset -u',
      'git worktree remove -f|--force',
      'git submodule deinit|update -f|--force',
      'hg revert|purge|strip|rollback',
      'hg update|up -C|--clean',
      'svn revert',
      'jj abandon|restore',
      'dvc gc|destroy',
    ],
  },
  'git.clean': {
    action: 'ask',
    reason: 'This deletes untracked files, which git cannot bring back.',
    safer: 'git clean --dry-run',
  },
  'git.force-push': {
    action: 'ask',
    reason: 'This overwrites history on the remote.',
    safer: 'Push to a new branch, or use --force-with-lease on a branch of your own.',
    commands: [
      'git push -f|--force|--mirror !-n',
      'git push ... +* !-n',
      'git push ... main|master|trunk|develop|prod*|release*|*:main|*:master --force-with-lease !-n',
    ],
  },
  'git.delete-remote': {
    action: 'ask',
    reason: 'This deletes branches or tags on the remote.',
    commands: ['git push -d|--delete|--prune !-n', 'git push ... :?* !-n', 'svn delete|rm|del *://*'],
  },
  'git.delete-branch': {
    action: 'ask',
    reason: 'This deletes or moves a branch whether or not its commits are kept anywhere else.',
    safer: 'git branch -d',
    commands: [
      'git branch -D',
      'git branch -f|--force',
      'git update-ref -d',
      'git update-ref head|refs/heads/main|refs/heads/master *',
      'git branch * * -M|-C',
      'git fetch ... +*:main|+*:master',
    ],
  },
  'git.drop-stash': {
    action: 'ask',
    reason: 'This deletes stashed work.',
    safer: 'git stash list',
    commands: ['git stash drop|clear'],
  },
  'git.rewrite': {
    action: 'ask',
    reason: 'This rewrites all history, or removes the means of recovering lost commits.',
    commands: [
      'git filter-branch|filter-repo !--analyze',
      'git-filter-repo|bfg !--analyze',
      'git reflog expire|delete|drop !-n',
      'git gc --prune=now|--prune=all',
      'git prune !-n',
      'git lfs migrate import|export',
      'git lfs prune --force',
    ],
  },
  'git.settings': {
    action: 'ask',
    reason: "This turns off git's checks for every repository, or makes it keep passwords in plain text.",
    commands: [
      'git config ... http.sslverify false',
      'git config ... credential.helper store*',
      'git config core.hookspath * --global|--system',
    ],
  },
  'forge.delete': {
    action: 'ask',
    reason: 'This deletes or archives something on a code host.',
    commands: [
      'gh|glab|tea|hub repo|project delete|archive|transfer|rename',
      'gh|glab api -X=delete|--method=delete',
      'gh|glab release|secret|variable|ssh-key|gpg-key|gist|issue delete*|remove',
      'gh repo sync --force',
    ],
  },
  'forge.bypass': {
    action: 'ask',
    reason: "This overrides a repository's protection, or changes who can see it.",
    commands: [
      'gh pr merge --admin',
      'gh repo edit --visibility',
      'gh api *protection*|*collaborators*|*rulesets* -X=put|-X=patch|--method=put|--method=patch',
      'gh workflow disable',
    ],
  },
} satisfies Rules;
