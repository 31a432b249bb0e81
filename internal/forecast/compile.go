package forecast

import (
	"context"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/telo-operator/telo-operator/api/v1alpha1"
	"github.com/telo-operator/telo-operator/internal/kernel/remote"
	"github.com/telo-operator/telo-operator/internal/pullsecret"
	"github.com/telo-operator/telo-operator/internal/revision"
	"github.com/telo-operator/telo-operator/internal/runner"
	"github.com/telo-operator/telo-operator/kernel"
	"github.com/telo-operator/telo-operator/kernel/fault"
	"github.com/telo-operator/telo-operator/kernel/manifest"
	"github.com/telo-operator/telo-operator/kernel/program"
	"github.com/telo-operator/telo-operator/kernel/schema"
)

// compiled is a revision's program, unless it has problems.
type compiled struct {
	program    *program.Program
	validators *schema.Cache
	libraries  []revision.Library
	problems   []Step
}

func (u *update) compile(ctx context.Context, of *resolved) (c compiled, _ error) {
	files, err := revision.NewFiles(of.Files)
	if err != nil {
		return compiled{problems: []Step{{Verb: Fail, Subject: "the files", Reason: err.Error()}}}, nil
	}
	options := u.Imports
	options.Credential, options.MaxBytes = u.credentials(of.spec), revision.MaxImports
	fetcher := remote.New(options)
	entry := manifest.Source{Bundle: &manifest.Bundle{Files: files, WorkDir: path.Dir(of.Entry)}, Path: of.Entry}
	c.validators = schema.NewCache(schema.CacheOptions{})
	c.program = u.runtime.Compile(ctx, entry, kernel.Host{Validators: c.validators, Fetcher: fetcher})
	for _, problem := range c.program.Diagnostics.Errors() {
		if fetcher.Unavailable() {
			// The runner may reach a registry that this machine cannot.
			c.problems = []Step{{Verb: Unknown, Subject: everything, Reason: "a library cannot be fetched from here: " + problem.String()}}
			break
		}
		c.problems = append(c.problems, Step{Verb: Fail, Subject: problem.At.String(), Reason: problem.Code + ": " + problem.Message})
	}
	if c.problems != nil {
		return c, ctx.Err()
	}
	if c.libraries, err = librariesOf(of.Contents, fetcher); err != nil {
		c.problems = []Step{{Verb: Fail, Subject: "the files", Reason: fault.Describe(err)}}
	}
	return c, nil
}

// librariesOf stores a revision as the manager would, which also tells whether it fits.
func librariesOf(contents *revision.Contents, fetcher *remote.Fetcher) ([]revision.Library, error) {
	stored, err := contents.Pack()
	if err != nil {
		return nil, err
	}
	imports, err := revision.PackImports(fetcher.Snapshot(), fetcher.Manifests()...)
	if err != nil {
		return nil, err
	}
	if stored, err = stored.WithImports(imports); err != nil {
		return nil, err
	}
	return stored.Libraries, nil
}

// hasImports reports whether the libraries are still those that a status lists. A tag may have moved.
func (c compiled) hasImports(listed []v1alpha1.ImportStatus) bool {
	return !slices.ContainsFunc(c.libraries, func(library revision.Library) bool {
		return !slices.Contains(listed, v1alpha1.ImportStatus(library))
	})
}

// credentials come from spec.pullSecrets. The user's own stand in only for a Secret that the user may not
// read, or else the forecast would open a library that the runner cannot.
func (u *update) credentials(spec *v1alpha1.TeloApplicationSpec) remote.CredentialFunc {
	return func(ctx context.Context, host, repository string) (auth.Credential, error) {
		reader := sourceReader{Reader: u.client, given: u.given, into: newResolved(spec)}
		for _, ref := range spec.PullSecrets {
			var secret corev1.Secret
			if reader.Get(ctx, types.NamespacedName{Namespace: u.key.Namespace, Name: ref.Name}, &secret) != nil {
				continue
			}
			if found, _ := pullsecret.Find(&secret, runner.Repository{Host: host, Name: repository}); found != (runner.Credential{}) {
				return auth.Credential{Username: found.Username, Password: found.Password, RefreshToken: found.RefreshToken}, nil
			}
		}
		if u.Imports.Credential == nil || len(reader.into.hidden) == 0 {
			return auth.EmptyCredential, nil
		}
		return u.Imports.Credential(ctx, host, repository)
	}
}
