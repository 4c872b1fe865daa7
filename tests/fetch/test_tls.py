import shutil
import ssl
import subprocess
from datetime import datetime

import pytest
import trustme
from fetching import fetch_all
from loopback import Reply

from crawler import FetchError, Request
from crawler.fetch.tls import tls_context


@pytest.fixture(autouse=True, params=["openssl", "truststore"])
def trust(request, monkeypatch):
    if request.param == "truststore":  # as on macOS and Windows
        monkeypatch.setattr("crawler.fetch.tls.sys", type("sys", (), {"platform": "darwin"}))
        monkeypatch.delenv("SSL_CERT_FILE", raising=False)
        monkeypatch.delenv("SSL_CERT_DIR", raising=False)
    tls_context.cache_clear()
    yield
    tls_context.cache_clear()


@pytest.fixture
def root(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    return authority


def server_with(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate.configure_cert(context)
    return context


def get(serve, context, **options):
    site = serve({"/": Reply("hi")}, tls=context)
    return fetch_all(site, Request(site.url), **options)[0].body


def test_ssl_cert_file_and_ca_file_both_count(serve, root, tmp_path, monkeypatch):
    other = trustme.CA()
    other.cert_pem.write_to_path(tmp_path / "other.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "other.pem"))
    for authority in (root, other):
        assert get(serve, server_with(authority.issue_cert("127.0.0.1")), ca_file=tmp_path / "ca.pem") == b"hi"


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs the openssl command")
def test_a_ca_made_with_plain_openssl(serve, tmp_path):
    (tmp_path / "names").write_text("subjectAltName=IP:127.0.0.1")
    new_key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    for arguments in (
        f"req -x509 {new_key} -subj /CN=ca -keyout ca.key -out ca.pem",
        f"req {new_key} -subj /CN=site -keyout site.key -out site.csr",
        "x509 -req -in site.csr -CA ca.pem -CAkey ca.key -CAcreateserial -extfile names -out site.pem",
    ):
        subprocess.run(["openssl", *arguments.split()], cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "site.pem", tmp_path / "site.key")
    assert get(serve, context, ca_file=tmp_path / "ca.pem") == b"hi"


def test_a_missing_intermediate_is_named_and_can_be_supplied(serve, root, tmp_path):
    intermediate = root.create_child_ca()
    leaf = intermediate.issue_cert("127.0.0.1")
    (tmp_path / "leaf.pem").write_bytes(leaf.private_key_pem.bytes() + leaf.cert_chain_pems[0].bytes())
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "leaf.pem")
    with pytest.raises(FetchError, match=r"intermediate certificate.*full chain"):
        get(serve, context, ca_file=tmp_path / "ca.pem")
    intermediate.cert_pem.write_to_path(tmp_path / "intermediate.pem")
    assert get(serve, context, ca_file=tmp_path / "intermediate.pem") == b"hi"


def test_each_fault_has_its_own_advice(serve, root, tmp_path):
    servers = {
        "has expired": server_with(root.issue_cert("127.0.0.1", not_after=datetime(2020, 1, 1))),
        "does not cover this IP address": server_with(root.issue_cert("site.test")),
    }
    for advice, context in servers.items():
        with pytest.raises(FetchError, match=advice):
            get(serve, context, ca_file=tmp_path / "ca.pem")


@pytest.mark.filterwarnings("ignore:ssl.TLSVersion")
@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1, ssl.TLSVersion.TLSv1_2])
def test_insecure_reaches_an_old_server(serve, root, tmp_path, version):
    context = server_with(root.issue_cert("127.0.0.1"))
    context.minimum_version = context.maximum_version = version
    context.set_ciphers("ECDHE-ECDSA-AES128-SHA:@SECLEVEL=0")
    with pytest.raises(FetchError, match=r"handshake failed.*--insecure"):
        get(serve, context, ca_file=tmp_path / "ca.pem")
    assert get(serve, context, insecure=True) == b"hi"
