#!/bin/sh
# Plays an agent for docs/day.md and the README's picture. It reports through the hook, as a client does.
mode=$1 prompt=$2
rule=──────────────────────────

tell() { printf '{"hook_event_name": "%s"%s}' "$1" "$2" | git-agent-wt event claude-code; }
clear_screen() { printf '\033[H\033[2J'; }
show_input() { [ "$mode" = headless ] || printf '%s\n❯ %s\n%s\033[1A\r' "$rule" "$1" "$rule"; }
finish() {
  git add --all
  git commit -qm "$1"
  tell PreToolUse ', "tool_name": "Bash", "tool_input": {"command": "make test"}'
  echo "● $2"
  show_input
  tell Stop ", \"last_assistant_message\": \"$2\""
}

take_turn() {
  tell UserPromptSubmit
  case $prompt in
  *"stopped at a conflict"*)
    printf '# See MANUAL.md.\ncost() { echo 3; }\n' >shop.sh
    finish "Merge main" "Both changes are kept."
    ;;
  *"check fails"*)
    printf '. ./shop.sh\ncost tea\n' >receipt_test.sh
    finish "Follow the new name" "It uses the new name."
    ;;
  rename*)
    for file in *.sh; do
      text=$(sed s/price/cost/ "$file")
      echo "$text" >"$file"
    done
    finish "Rename price to cost" "Renamed it everywhere."
    ;;
  *receipt*)
    printf '. ./shop.sh\nprice tea\n' >receipt_test.sh
    finish "Test the receipt" "The receipt has a test."
    ;;
  *manual*)
    echo "Run shop.sh." >MANUAL.md
    printf '● Write(MANUAL.md)\n%s\n Bash command: make test\n' "$rule"
    printf ' Do you want to proceed?\n 1. Yes\n 2. No\n esc to cancel\n'
    tell PermissionRequest ', "tool_name": "Bash", "tool_input": {"command": "make test"}'
    stty -icanon
    dd bs=1 count=1 >/dev/null 2>&1
    stty icanon
    clear_screen
    printf '# See MANUAL.md.\nprice() { echo 3; }\n' >shop.sh
    finish "Write the manual" "The manual is written."
    ;;
  *)
    echo "# $prompt" >>shop.sh
    ;;
  esac
}

# read_message takes a message of fix from the pane. Its last line arrives only with Enter.
read_message() {
  stty -echo
  read -r prompt || return
  clear_screen
  show_input "[Pasted text]"
  while read -r line; do
    prompt="$prompt $line"
    case $line in *"say why."*) break ;; esac
  done
  clear_screen
}

printf '> %s\n\n' "$prompt"
take_turn
while [ "$mode" != headless ] && read_message; do take_turn; done
