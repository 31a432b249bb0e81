//go:build e2e

package cluster

import "testing"

// TestCluster installs the operator once. Each case has namespaces of its own, and runs alone because
// many disturb the manager.
func TestCluster(t *testing.T) {
	c := connect(t)
	t.Cleanup(c.uninstall)
	c.kustomize(thisRelease())
	for _, test := range []struct {
		name string
		run  func(cluster)
	}{
		{"an editor reads logs and forwards a port", cluster.editorIsServed},
		{"applications come and change without a restart", cluster.applicationsChange},
		{"status names why a pod does not run", cluster.statusTellsTheTruth},
		{"an isolated runner admits the manager", cluster.policyIsWritten},
		{"the operator is rolled out", cluster.operatorRollsOut},
		{"the leader is killed", cluster.leaderIsKilled},
		{"the manager is away for two minutes", cluster.managerIsAway},
		{"the API server is paused for a minute", cluster.apiServerPauses},
		{"the image of runners is upgraded", cluster.imageIsUpgraded},
		{"the only pod is deleted", cluster.onlyPodIsDeleted},
		{"an application moves between runners", cluster.applicationMoves},
		{"a job exhausts the memory", cluster.jobExhaustsMemory},
		{"a pod is replaced while a database is down", cluster.databaseIsDown},
		{"dedicated pods are updated and scaled", cluster.dedicatedPodsChange},
		{"a dedicated pod comes back without the manager", cluster.dedicatedPodComesBack},
		{"three replicas act and tick as one", cluster.replicasActAsOne},
		{"workflows sleep across updates", cluster.workflowsSleepAcrossUpdates},
		{"a namespace is deleted", cluster.namespaceIsDeleted},
		{"a namespace with dedicated pods is deleted", cluster.namespaceWithDedicatedPodsIsDeleted},
		{"a foreground deletion undoes an action", cluster.foregroundDeletionUndoes},
	} {
		t.Run(test.name, func(t *testing.T) {
			within := c
			within.T = t
			test.run(within.tenant())
		})
	}
}
