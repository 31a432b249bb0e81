package crypto_test

import (
	"bytes"
	"encoding/hex"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/telo-operator/telo-operator/internal/modules/crypto"
	"github.com/telo-operator/telo-operator/internal/modules/internal/moduletest"
	"github.com/telo-operator/telo-operator/kernel/fault"
)

func start(t *testing.T, kind string) *moduletest.App {
	return moduletest.New(t, "kind: Crypto."+kind+"\nmetadata: { name: it }", crypto.Module).Boot()
}

func repeat(b byte, times int) []byte { return bytes.Repeat([]byte{b}, times) }

// Case 5 of the RFC is left out: it truncates the signature, which Hmac refuses.
func TestHmacGivesTheVectorsOfRFC4231(t *testing.T) {
	counting, err := hex.DecodeString("0102030405060708090a0b0c0d0e0f10111213141516171819")
	require.NoError(t, err)
	app := start(t, "Hmac")
	for _, vector := range []struct {
		key, input any
		want       string
	}{
		{repeat(0x0b, 20), "Hi There", "b0344c61d8db38535ca8afceaf0bf12b881dc200c9833da726e9376c2e32cff7 afd03944d84895626b0825f4ab46907f15f9dadbe4101ec682aa034c7cebc59cfaea9ea9076ede7f4af152e8b2fa9cb6 87aa7cdea5ef619d4ff0b4241a1d6cb02379f4e2ce4ec2787ad0b30545e17cdedaa833b7d6b8a702038b274eaea3f4e4be9d914eeb61f1702e696c203a126854"},
		{"Jefe", "what do ya want for nothing?", "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843 af45d2e376484031617f78d2b58a6b1b9c7ef464f5a01b47e42ec3736322445e8e2240ca5e69e2c78b3239ecfab21649 164b7a7bfcf819e2e395fbe73b56e0a387bd64222e831fd610270cd7ea2505549758bf75c05a994a6d034f65f8f0e6fdcaeab1a34d4a6b4b636e070a38bce737"},
		{repeat(0xaa, 20), repeat(0xdd, 50), "773ea91e36800e46854db8ebd09181a72959098b3ef8c122d9635514ced565fe 88062608d3e6ad8a0aa2ace014c8a86f0aa635d947ac9febe83ef4e55966144b2a5ab39dc13814b94e3ab6e101a34f27 fa73b0089d56a284efb0f0756c890be9b1b5dbdd8ee81a3655f83e33b2279d39bf3e848279a722c806b485a47e67c807b946a337bee8942674278859e13292fb"},
		{counting, repeat(0xcd, 50), "82558a389a443c0ea4cc819899f2083a85f0faa3e578f8077a2e3ff46729665b 3e8a69b7783c25851933ab6290af6ca77a9981480850009cc5577c6e1f573b4e6801dd23c4a7d679ccf8a386c674cffb b0ba465637458c6990e5a8c5f61d4af7e576d97ff94b872de76f8050361ee3dba91ca5c11aa25eb4d679275cc5788063a5f19741120c4f2de2adebeb10a298dd"},
		{repeat(0xaa, 131), "Test Using Larger Than Block-Size Key - Hash Key First", "60e431591ee0b67f0d8a26aacbf5b77f8e0bc6213728c5140546040f0ee37f54 4ece084485813e9088d2c63a041bc5b44f9ef1012a2b588f3cd11f05033ac4c60c2ef6ab4030fe8296248df163f44952 80b24263c7c1a3ebb71493c1dd7be8b49b46d1f41b4aeec1121b013783f8f3526b56d037e05f2598bd0fd2215d6a1e5295e64f73f63f0aec8b915a985d786598"},
		{
			repeat(0xaa, 131),
			"This is a test using a larger than block-size key and a larger than block-size data. The key needs to be hashed before being used by the HMAC algorithm.",
			"9b09ffa71b942fcb27635fbcd5b0e944bfdc63644f0713938a7f51535c3a35e2 6617178e941f020d351e2f254e8fd32c602420feb0b8fb9adccebb82461e99c5a678cc31e799176d3860e6110c46523e e37b6a775dc87dbaa4dfa9f96e5e3ffddebd71f8867289865df5a32d20cdc944b6022cac3c4982b10d5eeb55c3e4de15134676fb6de0446065c97440fa8c6a58",
		},
	} {
		for i, algorithm := range []string{"sha256", "sha384", "sha512"} {
			want := strings.Fields(vector.want)[i]
			call := func(more ...any) string {
				return app.JSON("it", append([]any{"algorithm", algorithm, "key", vector.key, "input", vector.input}, more...)...)
			}
			assert.JSONEq(t, `{"value":"`+want+`"}`, call("op", "sign"))
			assert.JSONEq(t, `{"valid":true}`, call("op", "verify", "expected", strings.ToUpper(want)))
			for _, wrong := range []string{"", want[:32], want + "00", want + "zz", "0" + want} {
				assert.JSONEq(t, `{"valid":false}`, call("op", "verify", "expected", wrong), wrong)
			}
		}
	}
	assert.ErrorContains(t, app.Failure("it", "op", "verify", "key", "k", "input", "x"), "expected")
}

func TestASignatureIsReadWithOrWithoutPadding(t *testing.T) {
	app := start(t, "Hmac")
	for encoding, padded := range map[string]bool{"base64": true, "base64url": false} {
		signature := app.Call("it", "op", "sign", "key", "k", "input", "x", "encoding", encoding).Text("value")
		assert.Equal(t, padded, strings.HasSuffix(signature, "="))
		for _, written := range []string{strings.TrimRight(signature, "="), strings.TrimRight(signature, "=") + "="} {
			assert.Equal(t, true, app.Call("it", "op", "verify", "key", "k", "input", "x", "encoding", encoding, "expected", written).At("valid"))
		}
	}
}

func TestDigestHashesTextAndBytesAlike(t *testing.T) {
	app := start(t, "Digest")
	for _, input := range []any{"abc", []byte("abc")} {
		assert.Equal(t, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad", app.Call("it", "input", input).Text("value"))
	}
	assert.Equal(t, "ywB1P0WjXou1oD1pmsZQBycsMqsO3tFjGotgWkP_W-2AhgcroefMI1i67KE0yCWn",
		app.Call("it", "input", "abc", "algorithm", "sha384", "encoding", "base64url").Text("value"))
}

func TestDeriveKeyGivesTheFirstVectorOfRFC5869(t *testing.T) {
	app := start(t, "DeriveKey")
	salt, info := []byte("\x00\x01\x02\x03\x04\x05\x06\x07\x08\x09\x0a\x0b\x0c"), []byte("\xf0\xf1\xf2\xf3\xf4\xf5\xf6\xf7\xf8\xf9")
	assert.Equal(t, "3cb25f25faacd57a90434f64d0362f2a2d2d0a90cf1a5a4c5db02d56ecc4c5bf34007208d5b887185865",
		app.Call("it", "secret", repeat(0x0b, 22), "salt", salt, "info", info, "length", int64(42), "encoding", "hex").Text("key"))
	assert.Equal(t, fault.InputInvalid, fault.CodeOf(app.Failure("it", "secret", "s", "length", int64(255*32+1))))
}

func TestRandomDrawsAnewEachTime(t *testing.T) {
	app := start(t, "Random")
	assert.Regexp(t, `^[\w-]{43}$`, app.Call("it").Text("value"))
	assert.Regexp(t, `^[0-9a-f]{10}$`, app.Call("it", "bytes", int64(5), "encoding", "hex").Text("value"))
	assert.NotEqual(t, app.JSON("it"), app.JSON("it", "bytes", int64(32)))
}

func TestCompareGoesByBytes(t *testing.T) {
	app := start(t, "Compare")
	assert.Equal(t, true, app.Call("it", "a", "é", "b", []byte("é")).At("equal"))
	assert.Equal(t, false, app.Call("it", "a", "ab", "b", "ab\x00").At("equal"))
}
