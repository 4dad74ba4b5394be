# A viewer node's operators, on /veto/people.
string viewer_id
Person[] people
