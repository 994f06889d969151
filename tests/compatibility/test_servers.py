"""Audio on an SFTP server and a web server, both on loopback. S3 is in test_cluster.py."""

import os
import socket
import threading

import fsspec.config
import numpy as np
import paramiko
import pytest
from flask import Flask
from werkzeug.serving import make_server

import slang_lab as sl


class Guest(paramiko.ServerInterface):
    def check_auth_password(self, username, password):
        return paramiko.AUTH_SUCCESSFUL

    def check_channel_request(self, kind, chanid):
        return paramiko.OPEN_SUCCEEDED


class Files(paramiko.SFTPServerInterface):
    def __init__(self, server, root):
        self.root = root

    def stat(self, path):
        own = self.root / path.lstrip("/")
        if not own.exists():
            return paramiko.SFTP_NO_SUCH_FILE
        return paramiko.SFTPAttributes.from_stat(own.stat(), own.name)

    def list_folder(self, path):
        return [self.stat(f"{path}/{each.name}") for each in (self.root / path[1:]).iterdir()]

    def open(self, path, flags, attr):
        handle = paramiko.SFTPHandle(os.O_RDONLY)
        handle.readfile = (self.root / path.lstrip("/")).open("rb")
        return handle


@pytest.fixture
def sftp(card, monkeypatch):
    listener, key = socket.create_server(("127.0.0.1", 0)), paramiko.ECDSAKey.generate()

    def serve():
        while True:
            transport = paramiko.Transport(listener.accept()[0])
            transport.add_server_key(key)
            transport.set_subsystem_handler("sftp", paramiko.SFTPServer, Files, card.parent)
            transport.start_server(server=Guest())

    threading.Thread(target=serve, daemon=True).start()
    login = {"username": "me", "password": "x", "allow_agent": False, "look_for_keys": False}
    monkeypatch.setitem(fsspec.config.conf, "sftp", login)
    return f"sftp://127.0.0.1:{listener.getsockname()[1]}/{card.name}"


@pytest.fixture
def http(card):
    server = make_server("127.0.0.1", 0, Flask("card", "/card", card), threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = f"http://127.0.0.1:{server.port}/card"
    yield [f"{address}/{name}" for name in ("a.wav", "b.wav", "night/c.flac")]
    server.shutdown()


@pytest.mark.parametrize("protocol", ["sftp", "http"])
def test_audio_on_a_server_is_the_same_as_on_a_disk(request, card, tmp_path, protocol):
    project = sl.Project(tmp_path / "p")
    project.add(request.getfixturevalue(protocol))
    assert project.durations.tolist() == [20, 20, 20]
    own = sl.audio.open_audio(card / "night/c.flac").sound(7, 9)
    assert np.array_equal(project.sound(project.durations.index[2], 7, 9), own)
