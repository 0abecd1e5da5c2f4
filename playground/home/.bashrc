PS1='\[\e[1;34m\]\w\[\e[m\] \[\e[1;32m\]\$\[\e[m\] '
PROMPT_COMMAND='history -a'
alias ll='ls -lA'
printf '\e[1mGNU bash %s\e[0m, here in your browser.\n' "${BASH_VERSION%%(*}"
printf '\e[90mPick an example above, or try: ls /usr/bin\e[0m\n\n'
