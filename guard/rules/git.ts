import type { Rules } from './rule.ts';

// biome-ignore format: a table reads best with a row to a line
export const GIT = {
  'git.discard': {
    action: 'ask',
    reason: 'This throws away changes that were never committed.',
    safer: 'git stash push --include-untracked',
    // `merge --abort` and `rebase --abort` pass: every commit stays, and only a half-made resolution is lost.
    commands: [
      ['git reset --hard|--merge', 'git reset --hard', 'git reset --soft'],
      ['git checkout|switch -f|--force|--discard-changes', 'git checkout -f', 'git checkout -bfooter'],
      ['git restore !--staged|-S|-p|--patch|--ours|--theirs', 'git restore a', 'git restore --staged a'],
      ['git restore --worktree|-W !--ours|--theirs|-p|--patch', 'git restore -SW a', 'git restore -S a'],
      ['git rm -f|--force !--cached|-n', 'git rm -f a', 'git rm -f --cached a'],
      ['git rm . -r !--cached|-n', 'git rm -r .', 'git rm -r --cached .'],
      ['git checkout-index -f|--force', 'git checkout-index -af', 'git checkout-index -a'],
      ['git read-tree --reset -u', 'git read-tree --reset -u HEAD', 'git read-tree HEAD'],
      ['git worktree remove -f|--force', 'git worktree remove -f a', 'git worktree remove a'],
      ['git submodule deinit|update -f|--force', 'git submodule update -f', 'git submodule update'],
      ['hg revert|purge|strip|rollback', 'hg revert a', 'hg status'],
      ['hg update|up -C|--clean', 'hg update -C', 'hg update'],
      ['svn revert', 'svn revert a', 'svn status'],
      ['jj abandon|restore', 'jj abandon', 'jj log'],
      ['dvc gc|destroy', 'dvc gc', 'dvc pull'],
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
      ['git push -f|--force|--mirror !-n', 'git push -f', 'git push -u'],
      ['git push ... +* !-n', 'git push origin +main', 'git push origin main'],
      ['git push ... main|master|trunk|develop|prod*|release*|*:main|*:master --force-with-lease !-n', 'git push origin main --force-with-lease', 'git push origin topic --force-with-lease'],
    ],
  },
  'git.delete-remote': {
    action: 'ask',
    reason: 'This deletes branches or tags on the remote.',
    commands: [
      ['git push -d|--delete|--prune !-n', 'git push -d origin a', 'git push origin a'],
      ['git push ... :?* !-n', 'git push origin :a', 'git push origin a:a'],
      ['svn delete|rm|del *://*', 'svn rm https://example.org/a', 'svn rm a'],
    ],
  },
  'git.delete-branch': {
    action: 'ask',
    reason: 'This deletes or moves a branch whether or not its commits are kept anywhere else.',
    safer: 'git branch -d',
    commands: [
      ['git branch -D', 'git branch -D a', 'git branch -d a'],
      ['git branch -f|--force -d|--delete|-m|--move|-c|--copy', 'git branch -df a', 'git branch -d a'],
      ['git update-ref -d', 'git update-ref -d a', 'git update-ref a b'],
      ['git update-ref head|refs/heads/main|refs/heads/master *', 'git update-ref HEAD a', 'git update-ref refs/notes/a b'],
      ['git branch * * -M|-C', 'git branch -M a b', 'git branch -M main'],
      ['git fetch ... +*:main|+*:master', 'git fetch origin +main:main', 'git fetch origin main:main'],
    ],
  },
  'git.delete-tag': {
    action: 'ask',
    reason: 'This deletes or moves a tag, and git keeps no log from which to bring it back.',
    safer: 'Make a tag with a new name.',
    commands: [['git tag -d|--delete|-f|--force', 'git tag -d v1', 'git tag -a v1 -m done']],
  },
  'git.drop-stash': {
    action: 'ask',
    reason: 'This deletes stashed work.',
    safer: 'git stash list',
    commands: [['git stash drop|clear', 'git stash drop', 'git stash pop']],
  },
  'git.rewrite': {
    action: 'ask',
    reason: 'This rewrites all history, or removes the means of recovering lost commits.',
    commands: [
      ['git filter-branch|filter-repo !--analyze', 'git filter-repo', 'git filter-repo --analyze'],
      ['git-filter-repo|bfg !--analyze', 'git-filter-repo', 'git-filter-repo --analyze'],
      ['git reflog expire|delete|drop !-n', 'git reflog expire', 'git reflog show'],
      ['git gc --prune=now|--prune=all', 'git gc --prune=now', 'git gc'],
      ['git prune !-n', 'git prune', 'git prune -n'],
      ['git lfs migrate import|export', 'git lfs migrate import', 'git lfs migrate info'],
      ['git lfs prune --force', 'git lfs prune --force', 'git lfs prune'],
    ],
  },
  'git.settings': {
    action: 'ask',
    reason: "This turns off git's checks for every repository, or makes it keep passwords in plain text.",
    commands: [
      ['git config ... http.sslverify false', 'git config http.sslVerify false', 'git config http.sslVerify true'],
      ['git config ... credential.helper store*', 'git config credential.helper store', 'git config credential.helper cache'],
      ['git config core.hookspath * --global|--system', 'git config --global core.hooksPath a', 'git config core.hooksPath a'],
    ],
  },
  'forge.delete': {
    action: 'ask',
    reason: 'This deletes or archives something on a code host.',
    commands: [
      ['gh|glab|tea|hub repo|project delete|archive|transfer|rename', 'gh repo delete', 'gh repo view'],
      ['gh|glab api -X=delete|--method=delete', 'gh api -X DELETE a', 'gh api a'],
      ['gh|glab release|secret|variable|ssh-key|gpg-key|gist|issue delete*|remove', 'gh release delete a', 'gh release list'],
      ['gh repo sync --force', 'gh repo sync --force', 'gh repo sync'],
    ],
  },
  'forge.bypass': {
    action: 'ask',
    reason: "This overrides a repository's protection, or changes who can see it.",
    commands: [
      ['gh pr merge --admin', 'gh pr merge --admin', 'gh pr merge'],
      ['gh repo edit --visibility', 'gh repo edit --visibility public', 'gh repo edit --add-topic a'],
      ['gh api *protection*|*collaborators*|*rulesets* -X=put|-X=patch|--method=put|--method=patch', 'gh api a/protection -X PUT', 'gh api a/protection'],
      ['gh workflow disable', 'gh workflow disable a', 'gh workflow list'],
    ],
  },
} satisfies Rules;
