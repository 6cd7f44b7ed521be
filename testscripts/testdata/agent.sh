#!/bin/sh
# Plays an agent for docs/day.md and the README's picture. It reports through the hook, as a client does.
mode=$1 prompt=$2

tell() { printf '{"hook_event_name": "%s"%s}' "$1" "$2" | git-agent-wt event claude-code; }
finish() {
  git add --all
  git commit -qm "$1"
  echo "● $2"
  tell Stop ", \"last_assistant_message\": \"$2\""
}

printf '> %s\n\n' "$prompt"
tell UserPromptSubmit
case $prompt in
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
*fails*)
  printf '. ./shop.sh\ncost tea\n' >receipt_test.sh
  finish "Follow the new name" "It uses the new name."
  ;;
*manual*)
  echo "Run shop.sh." >MANUAL.md
  printf '● Write(MANUAL.md)\n──────────────────────────\n Bash command: make test\n'
  printf ' Do you want to proceed?\n 1. Yes\n 2. No\n esc to cancel\n'
  tell PermissionRequest ', "tool_name": "Bash", "tool_input": {"command": "make test"}'
  stty -icanon
  dd bs=1 count=1 >/dev/null 2>&1
  stty icanon
  printf '\033[H\033[2J'
  finish "Write the manual" "The manual is written."
  ;;
*)
  echo "# $prompt" >>shop.sh
  ;;
esac
[ "$mode" = headless ] || read -r _
