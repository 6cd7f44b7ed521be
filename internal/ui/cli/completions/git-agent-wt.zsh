#compdef git-agent-wt
#description give every coding agent its own worktree

# Zsh's completion for git calls this function by its name, with aliases already expanded.
_git-agent-wt() {
	local -a line reply candidates
	local each
	line=(git)
	[[ ${(t)opt_args} == association* && -n ${opt_args[-C]-} ]] && line+=(-C "${(Q)opt_args[-C]}")
	line+=(agent-wt "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}")
	reply=("${(@f)$(command git-agent-wt __complete "${line[@]}" 2>/dev/null)}")
	compset -P 1 '--*='
	case $reply[1] in
	dirs) _directories ;;
	files) _files ;;
	programs) _command_names -e ;;
	*)
		for each in "${(@)reply[2,-1]}"; do
			candidates+=("${${${each%%$'\t'*}//:/\\:}}${${each#*$'\t'}:+:${each#*$'\t'}}")
		done
		_describe -t agent-wt 'git agent-wt' candidates
		;;
	esac
}

if [[ ${funcstack[1]-} == _git-agent-wt ]]; then
	_git-agent-wt "$@"
elif (( $+functions[compdef] )); then
	compdef _git-agent-wt git-agent-wt awt
	# Only a file on fpath makes itself known as a git command.
	() {
		local -a others
		zstyle -a ':completion::complete:git:' user-commands others
		zstyle ':completion:*:*:git:*' user-commands ${others:#agent-wt:*} 'agent-wt:give every coding agent its own worktree'
	}
fi
