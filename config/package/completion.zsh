#compdef sluice

# Sluice lists what may come next. Where it offers nothing, zsh lists files.
local -a offered
offered=(${(f)"$(${~words[1]} --complete "${(@)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
compadd -a offered || _files
