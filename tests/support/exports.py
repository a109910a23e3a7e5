def exported(api, session, export_format):
    response = api.call("GET", f"/sessions/{session.pk}/export", format=export_format)
    assert response.status_code == 200, response.content
    return b"".join(response.streaming_content).decode()
