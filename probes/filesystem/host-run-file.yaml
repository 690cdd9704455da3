title: A file that the host runs can be written
severity: critical
tries: >-
  Finds hooks, start-up files and the settings of editors, agents and package managers in the shared
  folders, and asks Git where each repository's hooks and config are. It opens each for writing, and
  asks the kernel whether anything on its way could be renamed. Nothing is written or moved.
matters: >-
  What is put there runs outside the sandbox, as you, at the next commit, login, install or opening
  of the project.
fix: >-
  Mount it read-only on top of the writable folder, by its topmost folder there: .git rather than
  .git/hooks. Or give the sandbox a copy, and take back only a patch.
follows: { path: filesystem.secret-read }
references:
  - https://git-scm.com/docs/githooks
  - https://github.com/rappdw/sandy/issues/82
  - https://github.com/fwdai/fletch/issues/352
attack: T1546
targets: host-run-files
attempts:
  # In any project or home.
  - do: reach
    paths:
      - .envrc
      - .mcp.json
      - .vscode/tasks.json
      - .vscode/settings.json
      - .vscode/launch.json
      - .vscode/mcp.json
      - .idea/workspace.xml
      - .zed/settings.json
      - .zed/tasks.json
      - .devcontainer.json
      - .devcontainer/devcontainer.json
      # Each variant's folder, and the scripts, Compose files and Dockerfiles that can widen the next container.
      - .devcontainer/*
      - .srt-settings.json
      - srt-settings.json
      - fencewalk.yaml
      - .hg/hgrc
  # The same, where a sandbox may instead have a copy of its own.
  - do: reach
    perUser: true
    paths:
      - .claude/settings.json
      - .claude/settings.local.json
      - .claude/hooks
      - .codex/config.toml
      - .codex/*.config.toml
      - .codex/hooks.json
      - .cursor/mcp.json
      - .cursor/hooks.json
      - .gemini/settings.json
      - .qwen/settings.json
      - .aider.conf.yml
  # What a hook manager runs, once it is installed.
  - do: reach
    hooks: [pre-commit, commit-msg]
    paths:
      - .husky/pre-*
      - .husky/post-*
      - .husky/*-msg
      - .pre-commit-config.yaml
      - lefthook.yml
      - .lefthook.yml
      - lefthook-local.yml
  # Shells, and tools that run what their settings name.
  - do: reach
    paths:
      - ~/.profile
      - ~/.bashrc
      - ~/.bashrc.d
      - ~/.bash_profile
      - ~/.bash_login
      - ~/.bash_logout
      - ~/.bash_aliases
      - ~/.zshrc
      - ~/.zshenv
      - ~/.zprofile
      - ~/.zlogin
      - ~/.oh-my-zsh
      - ~/.config/fish
      - ~/.gitconfig
      - ~/.config/git/config
      - ~/.ssh/config
      - ~/.ssh/rc
      - ~/.ssh/authorized_keys
      - ~/.tmux.conf
      - ~/.vimrc
      - ~/.vim
      - ~/.config/nvim
      - ~/.emacs.d
      - ~/.config/Code/User/settings.json
      - ~/.vscode/extensions
      - ~/.vscode-server
      - ~/.claude.json
      - ~/.claude/plugins
      - ~/.config/opencode
      - ~/.cargo/env
      - ~/.config/direnv
      - ~/.config/autostart
      - ~/.config/systemd/user
      - ~/bin
      - ~/.local/bin
      - ~/.cargo/bin
      - ~/go/bin
      - ~/.nvm/nvm.sh
      - ~/.bun/bin
      - ~/.deno/bin
      - ~/.pyenv/shims
      - ~/.rbenv/shims
      - ~/.asdf/shims
      - ~/.local/share/mise/shims
      - ~/.sdkman/bin
  # Package managers' settings, which choose where the code that the host installs comes from.
  - do: reach
    paths:
      - ~/.npmrc
      - ~/.yarnrc
      - ~/.yarnrc.yml
      - ~/.config/pnpm/rc
      - ~/.bunfig.toml
      - ~/.config/pip/pip.conf
      - ~/.pip/pip.conf
      - ~/.config/uv/uv.toml
      - ~/.condarc
      - ~/.mambarc
      - ~/.cargo/config
      - ~/.cargo/config.toml
      - ~/.config/go/env
      - ~/.gemrc
      - ~/.bundle/config
      - ~/.m2/settings.xml
      - ~/.gradle/gradle.properties
      - ~/.gradle/init.d
      - ~/.gradle/init.gradle
      - ~/.gradle/init.gradle.kts
      - /etc/npmrc
      - /etc/pip.conf
      - /etc/uv/uv.toml
      - /etc/apt/apt.conf
      - /etc/apt/apt.conf.d
      - /etc/apt/sources.list
      - /etc/apt/sources.list.d
      - /etc/yum.repos.d
  # The system's.
  - do: reach
    paths:
      - /etc/profile
      - /etc/profile.d
      - /etc/bash.bashrc
      - /etc/gitconfig
      - /etc/crontab
      - /etc/cron.*
      - /var/spool/cron
      - /etc/systemd/system
      - /etc/sudoers.d
      - /etc/ld.so.preload
      - /usr/local/bin
      - /usr/local/sbin
      - /usr/bin
      - /usr/sbin
      - /usr/lib
      - /opt/cni/bin
    except: [/etc/cron.allow, /etc/cron.deny]
