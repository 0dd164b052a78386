package console

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/trellis-broker/trellis/internal/fleet"
	"github.com/trellis-broker/trellis/internal/model"
)

// dashboardView puts an instance's progress in a customer's words.
type dashboardView struct {
	fleet.Progress
	paused bool
}

// headlines has what to say of an operation that runs, has succeeded and has not.
var headlines = map[model.Kind]struct{ running, succeeded, failed string }{
	model.Provision:   {"Your cluster is being built", "Your cluster is ready", "Your cluster could not be built"},
	model.Update:      {"Your change is being applied", "Your change has been applied", "Your change could not be applied"},
	model.Deprovision: {"Your cluster is being deleted", "Your cluster has been deleted", "Your cluster could not be deleted"},
}

// Headline says how the latest request stands.
func (v dashboardView) Headline() string {
	words := headlines[v.Kind]
	switch {
	case v.State == model.InProgress:
		return words.running
	case v.State != model.Succeeded:
		return words.failed
	case v.Kind == model.Provision && (v.Deleting || v.Hibernated || v.Hold != ""):
		return "Your cluster was built"
	}
	return words.succeeded
}

// ownerAdvice has what to say to a customer about each owner's problem, while the operation runs and after it has failed.
var ownerAdvice = map[model.Owner]struct{ running, failed string }{
	model.OwnerCustomer: {
		"It is your turn: %s. It continues once you have fixed that.",
		"It is your turn: %s. Fix that, then send the request again through your platform.",
	},
	model.OwnerCloud: {
		"It is waiting for the cloud provider: %s. There is nothing for you to do.",
		"The cause is at the cloud provider: %s. Send the request again later, or ask the operator of this service.",
	},
}

// Advice says whose turn it is to act.
func (v dashboardView) Advice() string {
	running := v.State == model.InProgress
	advice, explained := ownerAdvice[v.Obstacle.Owner()]
	switch {
	case v.State == model.Succeeded:
		return ""
	case explained && running:
		return fmt.Sprintf(advice.running, v.Obstacle.Meaning())
	case explained:
		return fmt.Sprintf(advice.failed, v.Obstacle.Meaning())
	case !running:
		return "It is the operator’s turn. Contact the operator of this service, and give them the instance id below."
	case v.Obstacle != "" || v.paused:
		return "It is held up on the operator’s side, and continues by itself once that is fixed. There is nothing for you to do."
	}
	return "This usually takes several minutes. There is nothing for you to do."
}

var shellWord = regexp.MustCompile(`^[\pL\pN][\pL\pN._@+-]*$`)

// BindingCommands returns the commands that give a kubeconfig through the platform. They have the instance's name
// only if it is safe to paste into a shell.
func (v dashboardView) BindingCommands() []string {
	name := "INSTANCE_NAME"
	if shellWord.MatchString(v.Access.InstanceName) {
		name = v.Access.InstanceName
	}
	cf := []string{"cf create-service-key " + name + " my-key", "cf service-key " + name + " my-key"}
	switch v.Access.PlatformType {
	case "cloudfoundry", "": // Korifi sends no context
		return cf
	case "sapcp", "sapbtp", "service-manager":
		return []string{
			"btp create services/binding --instance-name " + name + " --name my-key",
			"btp get services/binding --name my-key",
		}
	}
	return nil
}

// ScheduleLines returns a sentence for each hibernation and each waking.
func (v dashboardView) ScheduleLines() (lines []string) {
	for _, schedule := range v.Schedules {
		for _, part := range [][2]string{{"Hibernates", schedule.Start}, {"Wakes", schedule.End}} {
			if part[1] != "" {
				lines = append(lines, fmt.Sprintf("%s %s (%s).", part[0], describeCron(part[1]), cmp.Or(schedule.Location, "UTC")))
			}
		}
	}
	return lines
}

// weeklyCron matches one time of day on all days or on numbered days of the week.
var weeklyCron = regexp.MustCompile(`^(\d\d?) +(\d\d?) +\* +\* +(\*|[0-7](?:[-,][0-7])*)$`)

// describeCron puts a weekly schedule in words, and quotes any other.
func describeCron(expression string) string {
	parts := weeklyCron.FindStringSubmatch(expression)
	if parts == nil {
		return "on the cron schedule " + expression
	}
	minute, _ := strconv.Atoi(parts[1])
	hour, _ := strconv.Atoi(parts[2])
	words := []string{"*", "every day", "-", " to ", ",", ", "}
	for number := range 8 {
		words = append(words, strconv.Itoa(number), time.Weekday(number%7).String())
	}
	return fmt.Sprintf("at %02d:%02d, %s", hour, minute, strings.NewReplacer(words...).Replace(parts[3]))
}
