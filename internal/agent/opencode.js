// Written by git agent-wt. It tells that tool what the agent is doing, and does nothing where the tool is missing.
import { spawnSync } from "node:child_process"

export const AgentWorktrees = async ({ directory }) => {
  const subagents = new Set()
  const lastText = new Map()
  const errors = new Map()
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
        errors.delete(session)
        send("UserPromptSubmit", session)
      } else if (type === "permission.asked") {
        const command = properties.metadata?.command ?? properties.patterns.join(" ")
        send("PermissionRequest", session, { request_id: properties.id, tool_name: properties.permission, tool_input: { command } })
      } else if (type === "question.asked") {
        send("PreToolUse", session, { request_id: properties.id, tool_name: "AskUserQuestion", tool_input: { questions: properties.questions } })
      } else if (["permission.replied", "question.replied", "question.rejected"].includes(type)) {
        send("PostToolUse", session, { request_id: properties.requestID })
      } else if (type === "session.error") {
        errors.set(session, properties.error)
      } else if (type === "session.idle") {
        // The error is kept until the next turn, since this event may come twice.
        const error = errors.get(session)
        if (subagents.has(session)) {
          send("SubagentStop", session, { last_assistant_message: lastText.get(session) })
        } else if (error?.name === "MessageAbortedError") {
          send("Stop", session, { last_assistant_message: "interrupted" })
        } else if (error) {
          send("StopFailure", session, { error: error.data?.message ?? error.name })
        } else {
          send("Stop", session, { last_assistant_message: lastText.get(session) })
        }
      }
    },
    "chat.message": async ({ sessionID }, { parts }) => {
      const last = parts.at(-1)
      const answer = last && send("ChatMessage", sessionID)
      if (answer) {
        const text = JSON.parse(answer).hookSpecificOutput.additionalContext
        parts.push({ id: last.id + "0", sessionID, messageID: last.messageID, type: "text", synthetic: true, text })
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
