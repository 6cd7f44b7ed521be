# Completion for git agent-wt, awt and git aliases.
function __git_agent_wt_complete
    set -l current (commandline -ct)
    set -l reply (command git-agent-wt __complete (commandline -opc) "$current" 2>/dev/null)
    set -l flag (string match -r -- '^--[^=]*=' "$current")
    set -l value (string replace -r -- '^--[^=]*=' '' "$current")
    switch "$reply[1]"
        case dirs
            set reply (__fish_complete_directories "$value")
        case files
            set reply (__fish_complete_path "$value")
        case programs
            set reply (__fish_complete_command)
        case '*'
            set reply $reply[2..]
    end
    string join \n -- "$flag"$reply
end

complete -c git-agent-wt -f -a '(__git_agent_wt_complete)'
complete -c awt -f -a '(__git_agent_wt_complete)'
# Fish 3.6.0 finds no git commands on PATH by itself.
complete -c git -n __fish_git_needs_command -f -a agent-wt -d 'Give every coding agent its own worktree'
complete -c git -n '__fish_git_using_command agent-wt' -f -a '(__git_agent_wt_complete)'
