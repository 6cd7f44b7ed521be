# Builds main, which is the latest release. Gatekeeper has nothing to say about a program that was built on the machine.
class GitAgentWt < Formula
  desc "Give every coding agent its own git worktree"
  homepage "https://github.com/agent-wt/git-agent-wt"
  license "MIT"
  head "https://github.com/agent-wt/git-agent-wt.git", branch: "main"

  depends_on "go" => :build
  uses_from_macos "git"

  def install
    ENV["CGO_ENABLED"] = "0"
    system "go", "build", *std_go_args(ldflags: "-X main.version=#{version}")

    man1.install "docs/git-agent-wt.1"
    bash_completion.install "internal/ui/cli/completions/git-agent-wt.bash" => "git-agent-wt"
    zsh_completion.install "internal/ui/cli/completions/git-agent-wt.zsh" => "_git-agent-wt"
    # Fish loads a completion file by the command's name, and this one has a rule for git.
    (share/"fish/vendor_conf.d").install "internal/ui/cli/completions/git-agent-wt.fish"
  end

  def caveats
    "To run agents in panes, install tmux too."
  end

  test do
    system "git", "init", "shop"
    system "git", "-C", "shop", "-c", "user.name=Test", "-c", "user.email=test@example.com",
           "commit", "--allow-empty", "--message", "Start"
    worktree = cd("shop") { shell_output("#{bin}/git-agent-wt add fix-login").chomp }
    assert_path_exists "#{worktree}/.git"
  end
end
