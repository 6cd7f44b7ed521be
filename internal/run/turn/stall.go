package turn

import (
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/agent-wt/git-agent-wt/internal/agent/activity"
)

// overdueTime is how long an idle agent may leave a message unread before the user is told.
const overdueTime = 15 * time.Second

// explainStall tells the user why a turn may not end by itself. The wait goes on, since none of the reasons is proof.
// A text is shown only once, so the time in it makes one warning for each stall.
func (f *followed) explainStall(now *activity.Activity, unread *activity.Sent) {
	const look = "; still waiting, and 'git agent-wt attach %s' shows it"
	name := shellescape.Quote(f.name)
	switch {
	case now.Is(activity.Silent):
		f.loc.Warn("the agent of %s has been silent since %s, and has not ended its turn"+look,
			f.name, clock(now.Since), name)
	case now.IsIdle() && unread != nil && time.Since(unread.Entered) > overdueTime:
		f.loc.Warn("the agent of %s has not picked up the message of %s"+look, f.name, clock(unread.Entered), name)
	case now.Is(activity.Done) && now.MayWake && unread == nil:
		f.loc.Note("the agent of %s has answered, but has a background task that could wake it"+look, f.name, name)
	}
}

func clock(at time.Time) string { return at.Local().Format(time.TimeOnly) }
