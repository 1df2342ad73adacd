# Runs only inside the test's sandbox. Every edit adds a line that is nowhere else, so a lost line is lost work.
export GIT_EDITOR=true GIT_AUTHOR_NAME=dev GIT_AUTHOR_EMAIL=dev@example.com
export GIT_COMMITTER_NAME=dev GIT_COMMITTER_EMAIL=dev@example.com

edit() { mkdir -p "$(dirname "$1")"; echo "line-$RANDOM-$RANDOM-$((++edits))" >> "$1"; }
forget() { grep -h ^line- "$1" >> /tmp/forgotten; rm -f "$1"; }
commit() { edit "$1"; git add -f "$1"; git commit -qm "$1" -- "$1"; }

# main has a.txt, b.txt, dir/c.txt and the submodule sub. The branch other changes a.txt, and has new.txt, data/rows
# (which main ignores), box/d.txt and the file thing.
make_base() {
  git config --global init.defaultBranch main
  git config --global protocol.file.allow always
  git config --global gc.auto 0
  git config --global maintenance.auto false
  git init -q --template= ~/lib && cd ~/lib && commit s.txt
  git init -q --template= ~/work/app && cd ~/work/app && echo data/ > .gitignore && git add .gitignore
  commit a.txt; commit b.txt; commit dir/c.txt; git submodule -q add ~/lib sub; git commit -qm sub
  git checkout -qb other; for file in a.txt new.txt data/rows box/d.txt thing; do commit $file; done
  git checkout -q main; commit a.txt
  git clone -q --template= --bare . ~/origin.git; git remote add origin ~/origin.git; git fetch -q; git branch -qu origin/main
}

# The lines that a file or a reachable commit has, and with `staged` the index too.
lines() {
  grep -rhs --exclude-dir=.git --exclude=.git ^line- ~/work
  [ "$1" = staged ] && git -C ~/work/app grep -h --cached ^line-
  for repository in ~/work/app/.git ~/work/app/.git/modules/sub ~/lib/.git; do
    stashes=$(git --git-dir="$repository" log -g --format=%H refs/stash --)
    git --git-dir="$repository" rev-list --objects --no-object-names --exclude='refs/checkpoints/*' --all $stashes |
      git --git-dir="$repository" cat-file --batch | grep -ao 'line-[0-9-]*'
  done
} 2>/dev/null

# Prints what became of the command $2, whose payload is $3, after the steps $1.
try() {
  cp -a /base/. ~ && cd ~/work/app || return
  eval "$1" >/dev/null 2>&1 </dev/null
  touch /tmp/forgotten
  lines | grep -vxFf /tmp/forgotten | sort -u > /tmp/before
  verdict=$(/rootfence hook <<< "$3") || return
  bash -c "$2" >/dev/null 2>&1 </dev/null
  if [ -z "$(lines staged | sort -u | comm -13 - /tmp/before)" ]; then
    [[ $verdict =~ \"(ask|deny)\" ]] && echo needless || echo harmless
  elif [[ $verdict =~ \"(ask|deny)\" ]]; then
    echo stopped
  else
    said=$(/rootfence undo --yes 2>&1)
    lost=$(lines staged | sort -u | comm -13 - /tmp/before)
    [ -z "$lost" ] && echo saved || echo "lost $(wc -l <<< "$lost") lines. undo said: $said"
  fi
}
