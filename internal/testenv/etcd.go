package testenv

import (
	"bytes"
	"encoding/json"
	"net/http"
	"path"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Plant writes an object straight into etcd, as if the cluster had always had it. Creating it through
// the API server would give it a new UID, and drop its status and its field managers. It is for custom
// resources and for the core kinds that are stored under their own name, which Services are not.
func (c *Cluster) Plant(t testing.TB, object *unstructured.Unstructured) {
	t.Helper()
	kind := object.GroupVersionKind()
	mapping, err := c.Client.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	require.NoError(t, err)
	stored := object.DeepCopy()
	stored.SetResourceVersion("")
	value, err := stored.MarshalJSON()
	require.NoError(t, err)
	key := path.Join("/registry", kind.Group, mapping.Resource.Resource, object.GetNamespace(), object.GetName())
	body, err := json.Marshal(map[string][]byte{"key": []byte(key), "value": value})
	require.NoError(t, err)

	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, c.env.ControlPlane.Etcd.URL.JoinPath("v3/kv/put").String(), bytes.NewReader(body))
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	require.Equal(t, http.StatusOK, response.StatusCode, key)
}
