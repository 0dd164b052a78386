package console_test

import (
	"encoding/json"
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/trellis-broker/trellis/test/harness"
)

const publicURL = "https://broker.example/prefix"

// dashboardOf returns a reply's dashboard_url as a proxy at publicURL would pass it on.
func dashboardOf(w *harness.World, reply harness.Reply) string {
	var body struct {
		URL string `json:"dashboard_url"`
	}
	require.NoError(w.T, json.Unmarshal([]byte(reply.Body), &body))
	route, found := strings.CutPrefix(body.URL, publicURL)
	require.True(w.T, found, reply.Body)
	return w.BrokerURL + route
}

func TestADashboardShowsOneInstanceToWhoeverHasItsLink(t *testing.T) {
	w := newWorld(t)
	w.Config.PublicURL = publicURL
	w.Start()
	link := dashboardOf(w, w.Put(w.ID, "aws", `{"name":"<b>shop</b>","administrators":["ada@example.com"]}`))
	w.Ends(w.ID, "succeeded")
	assert.Equal(t, link, dashboardOf(w, w.Get(w.ID)))

	v := stranger(w)
	reply := v.get(link)
	require.Equal(t, http.StatusOK, reply.Status)
	assert.Contains(t, reply.Body, "&lt;b&gt;shop&lt;/b&gt;")
	assert.Contains(t, reply.Body, "Wait_For_Shoot")
	for _, private := range []string{"ada@example.com", w.Runtime(w.ID).Shoot.Name, "<a ", "<form", `="/`} {
		assert.NotContains(t, reply.Body, private)
	}
	assert.Equal(t, "no-referrer", reply.Header.Get("Referrer-Policy"))
	assert.Contains(t, reply.Header.Get("X-Robots-Tag"), "noindex")
	assert.Contains(t, reply.Header.Get("Content-Security-Policy"), "form-action 'none'")
	assert.Contains(t, v.page(w.BrokerURL+"/dashboard/"+find(t, reply.Body, `<script src="([^"]+)"`)), "use strict")

	runtimeID, proof, _ := strings.Cut(path.Base(link), "_")
	other := w.Provision("a/../b", "aws", "") // an id that a ServeMux would clean
	for _, token := range []string{"", runtimeID, runtimeID + "_", runtimeID + "_" + proof + "x", other.RuntimeID + "_" + proof, path.Base(link) + "/more"} {
		assert.Equal(t, http.StatusNotFound, v.get(w.BrokerURL+"/dashboard/"+token).Status, token)
	}
	assert.Equal(t, http.StatusMethodNotAllowed, v.post(link, nil).Status)

	metrics := v.page("/metrics")
	assert.Contains(t, metrics, `route="/dashboard/{token}"`)
	assert.NotContains(t, metrics+w.Log(), proof)

	w.Deprovision(w.ID)
	assert.Contains(t, v.page(link), "Deprovision")
}

func TestThereAreNoDashboardsWithoutAPublicURL(t *testing.T) {
	w := newWorld(t).Start()
	assert.NotContains(t, w.Put(w.ID, "aws", "").Body, "/dashboard/")
	assert.Equal(t, http.StatusNotFound, w.Do(http.MethodGet, "/dashboard/assets/style.css", "").Status)
}

func TestADashboardSaysWhenTheClusterIsDeletedInTheGarden(t *testing.T) {
	w := newWorld(t)
	w.Config.PublicURL = publicURL
	link := dashboardOf(w, w.Start().Put(w.ID, "aws", ""))
	w.Ends(w.ID, "succeeded")
	v := stranger(w)
	says := func(text string) {
		harness.Until(t, "the page says: "+text, func() bool { return strings.Contains(v.page(link), text) })
	}
	assert.NotContains(t, v.page(link), "cluster-lost")

	shoot := w.Garden.ShootOf(w.ID).Name
	w.Garden.HoldShoot(shoot)
	w.Garden.Delete(shoot)
	says("cluster is being deleted")
	w.Garden.ReleaseShoot(shoot)
	says("cluster is gone")
	assert.NotContains(t, v.page(link), shoot)

	w.Deprovision(w.ID)
	assert.NotContains(t, v.page(link), "cluster-lost")
}
