package catalog

// QueuedNames counts the names that Lock remembers.
func (c *Catalog) QueuedNames() int {
	c.turns.mu.Lock()
	defer c.turns.mu.Unlock()
	return len(c.turns.queues)
}

// ReadyTasks is the query behind ReadyDeliveries.
const ReadyTasks = readyTasks
