# Completion for git agent-wt. Git's own completion calls this function by its name, for aliases too.
_git_agent_wt() {
	local word line=() kind glue=
	# Bash splits --flag=value into three words.
	for word in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
		if [[ $word == = || -n $glue ]]; then
			line[${#line[@]} - 1]+=$word
		else
			line+=("$word")
		fi
		glue=
		[[ $word == = ]] && glue=1
	done
	COMPREPLY=()
	compopt +o nospace +o default +o bashdefault 2>/dev/null
	{
		read -r kind
		while IFS=$'\t' read -r word _; do
			printf -v word %q "$word"
			COMPREPLY+=("$word")
		done
	} < <(command git-agent-wt __complete "${line[@]}" 2>/dev/null)
	case $kind in
	dirs) compopt -o dirnames 2>/dev/null ;;
	files) compopt -o default 2>/dev/null ;;
	programs)
		compopt -o filenames 2>/dev/null
		while IFS= read -r word; do COMPREPLY+=("$word"); done < <(compgen -c -- "${COMP_WORDS[COMP_CWORD]}")
		;;
	esac
	return 0
}
complete -F _git_agent_wt git-agent-wt awt
