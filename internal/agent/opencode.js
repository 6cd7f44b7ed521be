// Written by git agent-wt. It tells that tool what the agent is doing, and does nothing where the tool is missing.
import { spawnSync } from "node:child_process"

export const AgentWorktrees = async ({ directory }) => {
  const subagents = new Set()
  const lastText = new Map()
  const userMessages = new Set()
  const send = (name, session, fields) => {
    const agent_id = subagents.has(session) ? session : undefined
    const input = JSON.stringify({ hook_event_name: name, session_id: session, agent_id, cwd: directory, ...fields })
    return spawnSync("git-agent-wt", ["event", "opencode"], { input, encoding: "utf8" }).stdout
  }
  return {
    event: async ({ event: { type, properties } }) => {
      const session = properties?.sessionID
      if (type === "session.created" && properties.info.parentID) {
        subagents.add(properties.info.id)
      } else if (type === "message.updated" && properties.info.role === "user" && !userMessages.has(properties.info.id)) {
        userMessages.add(properties.info.id)
        lastText.delete(properties.info.sessionID)
      } else if (type === "message.part.updated" && properties.part.type === "text" && !userMessages.has(properties.part.messageID)) {
        lastText.set(properties.part.sessionID, properties.part.text)
      } else if (type === "session.status" && properties.status.type === "busy") {
        send("UserPromptSubmit", session)
      } else if (type === "permission.asked") {
        send("PermissionRequest", session, { tool_name: properties.permission, tool_input: { command: properties.patterns.join(" ") } })
      } else if (type === "question.asked") {
        send("PreToolUse", session, { tool_name: "AskUserQuestion", tool_input: { questions: properties.questions } })
      } else if (["permission.replied", "question.replied", "question.rejected"].includes(type)) {
        send("PostToolUse", session)
      } else if (type === "session.idle") {
        send(subagents.has(session) ? "SubagentStop" : "Stop", session, { last_assistant_message: lastText.get(session) })
      }
    },
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      const answer = send("PreToolUse", sessionID, { tool_name: tool, tool_input: { command: args.command, file_path: args.filePath } })
      if (answer) {
        throw new Error(JSON.parse(answer).hookSpecificOutput.permissionDecisionReason)
      }
    },
  }
}
