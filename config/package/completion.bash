# shellcheck shell=bash

# Sluice lists what may come next. Where it offers nothing, bash lists files.
_sluice() {
  mapfile -t COMPREPLY < <("$1" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _sluice sluice
