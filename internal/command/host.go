package command

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"sync"

	"github.com/telo-operator/telo-operator/internal/kernel/local"
	"github.com/telo-operator/telo-operator/internal/kernel/remote"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/schema"
)

// compiler is the part of a host that compiling needs.
type compiler struct {
	validators *schema.Cache
	fetcher    *remote.Fetcher
	// files, unless it is nil, stands in for the machine's file system.
	files fs.FS
}

func (s *session) newCompiler() compiler {
	var warned sync.Once
	warn := func(err error) { warned.Do(func() { s.stderr.printf("telo: %v\n", err) }) }
	s.runtime.CacheModules(s.cacheFolder("modules"))
	return compiler{
		validators: schema.NewCache(schema.CacheOptions{Store: s.cacheFolder("validators"), Warn: warn}),
		fetcher:    remote.New(s.remoteOptions()),
	}
}

func (s *session) remoteOptions() remote.Options {
	return remote.Options{
		Network: local.Host(s.workDir, nil).Network, Proxy: http.ProxyFromEnvironment,
		Credential: remote.DockerCredential, Cache: s.cacheFolder("libraries"),
	}
}

func (c compiler) host() kernel.Host {
	return kernel.Host{Validators: c.validators, Fetcher: c.fetcher}
}

// cacheFolder returns nil for a user who has no home.
func (s *session) cacheFolder(name string) schema.Store {
	root := s.env["TELO_CACHE_DIR"]
	if root == "" {
		userCache, err := os.UserCacheDir()
		if err != nil {
			return nil
		}
		root = filepath.Join(userCache, "telo")
	}
	return schema.NewFolder(filepath.Join(root, name), !s.noCacheWrite)
}

func (s *session) reportCache(validators *schema.Cache) {
	if stats := validators.Stats(); s.verbose {
		s.stderr.printf("validators: hits=%d misses=%d compiles=%d writes=%d\n", stats.Hits, stats.Misses, stats.Compiles, stats.Writes)
	}
}
