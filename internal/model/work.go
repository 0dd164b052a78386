package model

// WorkClass says how pressing a piece of work is. A lower class goes first. The values are stored.
type WorkClass int

const (
	// WorkRequest is what a customer or an operator waits for.
	WorkRequest WorkClass = iota
	// WorkFleet is an operation that nobody waits for, such as an upgrade in a rollout.
	WorkFleet
	// WorkUrgent is background work that goes first: a watch event, or a kubeconfig that is close to expiry.
	WorkUrgent
	// WorkBackground is routine background work.
	WorkBackground
	// WorkClusterStep is an operation's call into a customer's cluster that may hang.
	WorkClusterStep
	// WorkClusterTask is a background task's call into a customer's cluster.
	WorkClusterTask
	// WorkClusterRetry is such a call that has failed before.
	WorkClusterRetry
)

// WorkClasses lists them all.
func WorkClasses() []WorkClass {
	return []WorkClass{WorkRequest, WorkFleet, WorkUrgent, WorkBackground, WorkClusterStep, WorkClusterTask, WorkClusterRetry}
}

// Queue names a group of workers. No queue waits for the workers of another.
type Queue string

const (
	QueueRequests   Queue = "requests"
	QueueFleet      Queue = "fleet"
	QueueBackground Queue = "background"
	QueueClusters   Queue = "clusters"
)

// Queues lists them all.
func Queues() []Queue { return []Queue{QueueRequests, QueueFleet, QueueBackground, QueueClusters} }

// Queue returns the queue that serves the class.
func (c WorkClass) Queue() Queue {
	switch c {
	case WorkRequest:
		return QueueRequests
	case WorkFleet:
		return QueueFleet
	case WorkClusterStep, WorkClusterTask, WorkClusterRetry:
		return QueueClusters
	default:
		return QueueBackground
	}
}
