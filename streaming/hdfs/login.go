package hdfs

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"os/user"
	"slices"
	"strings"

	gohdfs "github.com/colinmarc/hdfs/v2"
	krb "github.com/jcmturner/gokrb5/v8/client"
	krbconfig "github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"

	"github.com/sluice/sluice/streaming/hdfs/internal/namenode"
)

// login says who the client is.
func (svc *service) login() (l namenode.Login, err error) {
	c := svc.conf
	l.User, l.Proxy = c.user, c.proxy
	if l.User == "" {
		u, err := user.Current()
		if err != nil && !c.kerberos() {
			return l, fmt.Errorf("set HADOOP_USER_NAME, since the user is unknown: %w", err)
		}
		if l.User = "unknown"; err == nil {
			l.User = u.Username[strings.LastIndexByte(u.Username, '\\')+1:] // less a Windows domain
		}
	}
	if !c.kerberos() {
		return l, nil
	}
	l.Kerberos, l.Principal, l.Protection = kerberosClient, c.get("dfs.namenode.kerberos.principal"), c.get("hadoop.rpc.protection")
	if l.Token, err = svc.token(); err == nil && l.Token == nil && l.Principal == "" {
		err = errors.New("the cluster uses Kerberos, and dfs.namenode.kerberos.principal is not set")
	}
	return l, err
}

// token returns the container's delegation token for this name service, or nil.
func (svc *service) token() (*gohdfs.Token, error) {
	file := os.Getenv("HADOOP_TOKEN_FILE_LOCATION")
	if file == "" {
		return nil, nil
	}
	creds, err := gohdfs.LoadCredentialsFile(file)
	if err != nil {
		return nil, fmt.Errorf("reading HADOOP_TOKEN_FILE_LOCATION: %v", err)
	}
	// A token names an HA service, or else a NameNode, by default by its IP address.
	names := append([]string{"ha-hdfs:" + svc.name}, svc.addresses...)
	for _, address := range svc.addresses {
		host, port, _ := net.SplitHostPort(address)
		ips, _ := net.DefaultResolver.LookupHost(svc.life, host) // dialling reports a failure
		for _, ip := range ips {
			names = append(names, net.JoinHostPort(ip, port))
		}
	}
	for _, token := range creds.Tokens {
		if token.Kind == gohdfs.HDFSDelegationTokenKind && slices.Contains(names, token.Service) {
			return token, nil
		}
	}
	return nil, nil
}

func kerberosClient() (*krb.Client, error) {
	name := cmp.Or(os.Getenv("KRB5CCNAME"), fmt.Sprintf("/tmp/krb5cc_%d", os.Getuid()))
	// A single letter before the colon is a drive.
	if kind, _, ok := strings.Cut(name, ":"); ok && len(kind) > 1 && kind != "FILE" {
		return nil, fmt.Errorf("KRB5CCNAME is %s, and only a FILE: cache can be read", name)
	}
	cache, err := credentials.LoadCCache(strings.TrimPrefix(name, "FILE:"))
	if err != nil {
		return nil, err
	}
	conf, err := krbconfig.Load(cmp.Or(os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf"))
	if err != nil {
		return nil, err
	}
	return krb.NewFromCCache(cache, conf)
}
